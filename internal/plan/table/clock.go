package table

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a header's zone must not depend on what the machine has installed

	"belay/internal/plan/markdown"
)

// A spelling is a way of writing a time.
type spelling struct {
	layout string
	// suffix names the zone after each time, as " (PST)" does.
	suffix string
}

var timeShape = markdown.Pattern(`^\d{4}([-/.])\d\d[-/.]\d\d(?:([ T])(\d\d?):\d\d(:\d\d)?( ?[AaPp][Mm])?( ?\(?[A-Z]{1,5}\)?)?)?$`)

// spelling returns the way in which most of the file's times are written.
func (f *File) spelling() spelling {
	best := spelling{layout: "2006-01-02 03:04 PM"}
	if first := f.phases[0].rows[0]; parseStatus(first.cells(f.doc).Cell(first.status)).bracketed() {
		best.layout = "2006-01-02 15:04"
	}
	const sample = 200
	votes, seen := map[spelling]int{}, 0
	padding := 0 // hours such as 04, less those such as 4
	for _, ph := range f.phases {
		for _, r := range ph.rows {
			if seen >= sample {
				break
			}
			cells := r.cells(f.doc)
			for _, column := range []int{r.started, r.completed} {
				s, hour, ok := parseSpelling(cells.Cell(column))
				if !ok {
					continue
				}
				seen++
				if votes[s]++; votes[s] > votes[best] {
					best = s
				}
				if len(hour) == 1 {
					padding--
				} else if strings.HasPrefix(hour, "0") {
					padding++
				}
			}
		}
	}
	if padding < 0 {
		best.layout = strings.Replace(best.layout, "03:", "3:", 1)
	}
	return best
}

func parseSpelling(cell string) (s spelling, hour string, ok bool) {
	m := timeShape().FindStringSubmatch(markdown.Start(cell))
	if m == nil {
		return s, "", false
	}
	dash, gap, hour, seconds, half := m[1], m[2], m[3], m[4], m[5]
	s = spelling{layout: "2006" + dash + "01" + dash + "02", suffix: m[6]}
	if hour == "" {
		return s, "", true
	}
	clock := "15:04"
	if half != "" {
		clock = "03:04"
	}
	if seconds != "" {
		clock += ":05"
	}
	s.layout += gap + clock + strings.NewReplacer("A", "P", "a", "p").Replace(half)
	return s, hour, true
}

// write returns a time in the zone that the header names, else in the one that
// the file's times name, else in its own.
func (s spelling) write(t time.Time, zone string) string {
	loc := location(cmp.Or(zone, strings.Trim(s.suffix, " ()")))
	if loc == nil {
		// A zone that was not used must not be claimed.
		return t.Format(s.layout)
	}
	return t.In(loc).Format(s.layout) + s.suffix
}

var utcOffset = markdown.Pattern(`^(?:UTC|GMT) ?([-+])(\d\d?)(?::?(\d\d))?$`)

// location returns the zone that a name stands for, or nil. People write PST
// all year, so an abbreviation means the wall time of its region.
func location(name string) *time.Location {
	upper := strings.ToUpper(name)
	if m := utcOffset().FindStringSubmatch(upper); m != nil {
		hours, _ := strconv.Atoi(m[1] + m[2])
		minutes, _ := strconv.Atoi(m[1] + cmp.Or(m[3], "0"))
		return time.FixedZone(upper, (hours*60+minutes)*60)
	}
	switch upper {
	case "":
		return nil
	case "UTC", "GMT", "Z":
		return time.UTC
	case "LOCAL":
		return time.Local
	case "PST", "PDT", "PT", "PACIFIC":
		name = "America/Los_Angeles"
	case "MST", "MDT", "MT", "MOUNTAIN":
		name = "America/Denver"
	case "CST", "CDT", "CT", "CENTRAL":
		name = "America/Chicago"
	case "EST", "EDT", "ET", "EASTERN":
		name = "America/New_York"
	case "BST":
		name = "Europe/London"
	case "CET", "CEST":
		name = "Europe/Paris"
	case "EET", "EEST":
		name = "Europe/Athens"
	case "MSK":
		name = "Europe/Moscow"
	case "IST":
		name = "Asia/Kolkata"
	case "SGT":
		name = "Asia/Singapore"
	case "HKT":
		name = "Asia/Hong_Kong"
	case "JST":
		name = "Asia/Tokyo"
	case "KST":
		name = "Asia/Seoul"
	case "AEST", "AEDT":
		name = "Australia/Sydney"
	case "NZST", "NZDT":
		name = "Pacific/Auckland"
	}
	loc, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	return loc
}
