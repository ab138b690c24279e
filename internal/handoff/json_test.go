package handoff

import (
	"encoding/json"
	"reflect"
	"strconv"
	"testing"
	"time"
)

// Every field gets a value of its own, so one that JSON drops or mixes up with another shows in the comparison.
func TestTicketAndResultSurviveJSON(t *testing.T) {
	for _, kind := range []reflect.Type{reflect.TypeFor[Ticket](), reflect.TypeFor[Result]()} {
		sent := reflect.New(kind)
		(&filler{t: t}).fill(sent.Elem(), kind.Name())
		text, err := json.Marshal(sent.Interface())
		if err != nil {
			t.Fatal(err)
		}
		received := reflect.New(kind)
		if err := json.Unmarshal(text, received.Interface()); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(sent.Interface(), received.Interface()) {
			t.Errorf("%s changed at %s", kind.Name(), firstDifference(sent.Elem(), received.Elem()))
		}
	}
}

type filler struct {
	t     *testing.T
	count int
}

// fill sets all that can be reached from v, and fails on a type that JSON cannot hold.
func (f *filler) fill(v reflect.Value, path string) {
	f.count++
	switch {
	case !v.CanSet():
		f.t.Errorf("%s is not exported", path)
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(int64(f.count), 1).UTC()))
	case v.CanInt():
		v.SetInt(int64(f.count))
	case v.CanUint():
		v.SetUint(uint64(f.count))
	case v.CanFloat():
		v.SetFloat(float64(f.count) + 0.5)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString("text " + strconv.Itoa(f.count))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem(), path)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		f.fill(v.Index(0), path+"[0]")
	case v.Kind() == reflect.Map:
		key := reflect.New(v.Type().Key()).Elem()
		value := reflect.New(v.Type().Elem()).Elem()
		f.fill(key, path+"[key]")
		f.fill(value, path+"[value]")
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			f.fill(v.Field(i), path+"."+v.Type().Field(i).Name)
		}
	default:
		f.t.Errorf("%s is a %s, which is not plain data", path, v.Kind())
	}
}

// firstDifference names the field in which two unequal values differ.
func firstDifference(a, b reflect.Value) string {
	if a.Kind() != reflect.Struct {
		return ""
	}
	for i := range a.NumField() {
		if a.Field(i).CanInterface() && !reflect.DeepEqual(a.Field(i).Interface(), b.Field(i).Interface()) {
			return "." + a.Type().Field(i).Name + firstDifference(a.Field(i), b.Field(i))
		}
	}
	return ""
}
