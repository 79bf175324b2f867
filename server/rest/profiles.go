package rest

import (
	"cmp"
	"net/http"
	"runtime/pprof"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/account"
)

// ProfilePath is where the profiles are. net/http/pprof is not imported, since it
// would also serve them, to anyone, from the default mux of a program that embeds us.
const ProfilePath = "/debug/pprof/"

// Profile serves one of Go's profiles, or their names, to an administrator.
func Profile(w http.ResponseWriter, r *http.Request, viewer account.Viewer) {
	if !viewer.Has(sql.PrivilegeType_Super, "", "") {
		refuse(w, http.StatusForbidden, "Profiles need the SUPER privilege.")
		return
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	name := r.URL.Path[len(ProfilePath):]
	switch profile := pprof.Lookup(name); {
	case name == "":
		names := []string{"profile"}
		for _, p := range pprof.Profiles() {
			names = append(names, p.Name())
		}
		Reply(w, http.StatusOK, names)
	case name == "profile":
		profileCPU(w, r)
	case profile == nil:
		refuse(w, http.StatusNotFound, "No such profile. "+ProfilePath+" lists them.")
	default:
		debug, _ := strconv.Atoi(r.FormValue("debug")) // without it, the form for go tool pprof
		_ = profile.WriteTo(w, debug)                  // the client has gone
	}
}

func profileCPU(w http.ResponseWriter, r *http.Request) {
	const longest = 600
	seconds, err := strconv.Atoi(cmp.Or(r.FormValue("seconds"), "30"))
	if err != nil || seconds < 1 || seconds > longest {
		refuse(w, http.StatusBadRequest, "seconds must be from 1 to "+strconv.Itoa(longest)+".")
		return
	}
	if err := pprof.StartCPUProfile(w); err != nil {
		refuse(w, http.StatusConflict, "Another CPU profile is being taken.")
		return
	}
	defer pprof.StopCPUProfile()
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
	case <-r.Context().Done():
	}
}
