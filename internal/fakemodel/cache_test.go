package fakemodel

import "testing"

func TestTheCacheBillsWhatFollowsASharedStart(t *testing.T) {
	const (
		first  = `{"system":"7 bytes","messages":[{"content":[{"type":"text","text":"fourteen bytes","cache_control":{"ttl":"5m"}}]}]}`
		second = `{"system":"7 bytes","messages":[{"content":"fourteen bytes"},{"content":"7 bytes"}]}`
		other  = `{"system":"7 other","messages":[{"content":"fourteen bytes"}]}`
	)
	var cache Cache
	bills := func(body string, want Counts) {
		t.Helper()
		if got := cache.Bill(Request{Body: []byte(body)}); got != want || PromptTokens([]byte(body)) != want.prompt() {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	bills(first, Counts{CacheWrite: 6})
	bills(second, Counts{CacheRead: 6, CacheWrite: 2})
	bills(other, Counts{CacheWrite: 6})
	cache.Expire()
	bills(second, Counts{CacheWrite: 8})
}
