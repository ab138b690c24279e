package steer

import "testing"

func TestOnlyWhatLooksLikeACommandGetsAHint(t *testing.T) {
	for words, isNote := range map[string]bool{
		"aprove": false, "retyr T1": false, "pasue until Monday": false, "staus": false, "resum": false,
		"stop": false, "cancel this please": false, "": false, "retry: add a test": false,
		"remove the flag as well": true, "please add a test": true, "improve the error text": true,
		"eu-west-1": true, "use three": true, "return an error instead": true,
	} {
		if err := checkIsNote(nextWord(words)); (err == nil) != isNote {
			t.Errorf("/loop %s: %v", words, err)
		}
	}
}
