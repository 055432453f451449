package envelope

import (
	"time"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// This file reads times by their fixed places, in a third of time.Parse's time. FuzzQuickTimes holds the two equal.

// parseUTC reads "2006-01-02T15:04:05.999999999Z".
func parseUTC[Text string | []byte](s Text) (record.Time, bool) {
	const date = len("2006-01-02T")
	if len(s) < len("2006-01-02T15:04:05Z") || s[4] != '-' || s[7] != '-' || s[10] != 'T' || s[len(s)-1] != 'Z' {
		return 0, false
	}
	midnight, isDate := Date(100*TwoDigits(s)+TwoDigits(s[2:]), TwoDigits(s[5:]), TwoDigits(s[8:]))
	clock, isClock := StrictClock(s[date : len(s)-1])
	return midnight.Add(clock), isDate && isClock
}

// StrictClock reads "15:04:05", with a fraction of up to nine digits.
func StrictClock[Text string | []byte](s Text) (time.Duration, bool) {
	const whole = len("15:04:05")
	if len(s) < whole || s[2] != ':' || s[5] != ':' {
		return 0, false
	}
	hours, minutes, seconds := TwoDigits(s), TwoDigits(s[3:]), TwoDigits(s[6:])
	clock := time.Duration(hours*3600+minutes*60+seconds) * time.Second
	ok := hours < 24 && minutes < 60 && seconds < 60
	places := len(s) - whole - 1
	if places < 0 {
		return clock, ok
	}
	if s[whole] != '.' || places < 1 || places >= len(nanosPerUnit) {
		return 0, false
	}
	fraction := 0
	for i := whole + 1; i < len(s); i++ {
		if !isDigit(s[i]) {
			return 0, false
		}
		fraction = 10*fraction + int(s[i]-'0')
	}
	return clock + time.Duration(fraction*nanosPerUnit[places]), ok
}

// nanosPerUnit is the worth of a fraction's last digit, by how many it has.
var nanosPerUnit = [...]int{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// TwoDigits reads the start of s. It returns a number beyond any field's range for what is not two digits.
func TwoDigits[Text string | []byte](s Text) int {
	tens, ones := s[0], s[1]
	if !isDigit(tens) || !isDigit(ones) {
		return 1 << 20
	}
	return int(tens-'0')*10 + int(ones-'0')
}

// daysBefore counts the days of a common year before each month, and in all.
var daysBefore = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// Date returns the start of a day in UTC. It knows the years 1971 to 2099, in which every fourth is a leap year.
func Date(year, month, day int) (record.Time, bool) {
	if year < 1971 || year > 2099 || month < 1 || month > 12 {
		return 0, false
	}
	first, next := daysBefore[month-1], daysBefore[month]
	if year%4 == 0 && month >= 2 {
		next++
		if month > 2 {
			first++
		}
	}
	days := 365*(year-1970) + (year-1969)/4 + first + day - 1
	return record.Time(days) * record.Time(24*time.Hour), day >= 1 && day <= next-first
}
