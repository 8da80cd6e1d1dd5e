package inbox

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"wicket/internal/ui/review"
)

//go:embed page kit
var assets embed.FS

// Trusted Types make it an error to turn a string into markup, in the page and in any view.
const commonPolicy = "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'; "

const pagePolicy = commonPolicy + "script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; frame-ancestors 'none'"

// viewPolicy gives a view no origin, and nothing to load but the kit and its own folder.
func viewPolicy(origin, kind string) string {
	own := origin + "/kit/ " + origin + "/kinds/" + kind + "/"
	return commonPolicy + fmt.Sprintf("sandbox allow-scripts; script-src %s; style-src %[1]s 'unsafe-inline'; img-src %[1]s data: blob:; frame-ancestors %s", own, origin)
}

// A Server is the web inbox.
type Server struct {
	*Inbox
	listener net.Listener
	host     string
	access   *access
}

// Listen takes a loopback port, or any free one for 0.
func (in *Inbox) Listen(port uint16) (*Server, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(int(port)))
	if err != nil {
		return nil, fmt.Errorf("%w; give another --port, or none", err)
	}
	return &Server{Inbox: in, listener: listener, host: listener.Addr().String(), access: newAccess()}, nil
}

func (s *Server) origin() string { return "http://" + s.host }

// Link returns an address that lets one page in, within LinkLife.
func (s *Server) Link() string { return s.origin() + "/#" + s.access.issue() }

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: s.guard(s.routes()), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, assets, "page/index.html") })
	mux.HandleFunc("GET /page/{file}", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, assets, "page/"+r.PathValue("file")) })
	mux.HandleFunc("GET /kit/{file}", func(w http.ResponseWriter, r *http.Request) { serveToView(w, r, assets, "kit/"+r.PathValue("file")) })
	mux.HandleFunc("GET /kinds/{kind}/{file...}", s.serveKind)
	mux.HandleFunc("POST /enter", s.enter)
	mux.HandleFunc("GET /api/waiting", s.streamWaiting)
	for pattern, handle := range map[string]func(*http.Request) (any, error){
		"GET /api/history":                 s.history,
		"GET /api/requests/{id}":           s.onRecord(s.request),
		"POST /api/requests/{id}/answer":   s.onRecord(s.answerCard),
		"POST /api/requests/{id}/decision": s.onRecord(s.decide),
		"POST /api/requests/{id}/discard":  s.onRecord(s.discard),
		"POST /api/requests/{id}/revoke":   s.onRecord(s.revoke),
		"POST /api/requests/{id}/read":     s.onRecord(s.readFor),
		"GET /api/grants":                  s.grants,
		"POST /api/grants/{id}/revoke":     s.revokeGrant,
		"GET /api/sessions":                s.sessions,
		"GET /api/sessions/{id}":           s.inProject(s.report),
		"GET /api/steps":                   s.inProject(s.steps),
		"GET /api/steps/{id}":              s.inProject(stepDiff),
		"GET /api/undo/{id}":               s.inProject(planUndo),
		"POST /api/undo/{id}":              s.inProject(restore),
	} {
		mux.Handle(pattern, asJSON(handle))
	}
	return mux
}

// guard holds every request to this host's name, against DNS rebinding, and
// all but the static files to this page's origin and a token.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", pagePolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-DNS-Prefetch-Control", "off")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		origin, private := r.Header.Get("Origin"), strings.HasPrefix(r.URL.Path, "/api/")
		switch {
		case r.Host != s.host:
			http.Error(w, "The inbox answers only at "+s.origin()+".", http.StatusForbidden)
		case origin != s.origin() && (r.Method != http.MethodGet || private && origin != ""):
			http.Error(w, "Only the inbox's own page may ask that.", http.StatusForbidden)
		case private && !s.access.admits(tokenOf(r)):
			http.Error(w, "This page is not signed in.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func tokenOf(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (s *Server) enter(w http.ResponseWriter, r *http.Request) {
	fresh, ok := s.access.redeem(tokenOf(r))
	if !ok {
		http.Error(w, "This link was used already, or has expired.", http.StatusUnauthorized)
		return
	}
	writeJSON(w, fresh)
}

func (s *Server) serveKind(w http.ResponseWriter, r *http.Request) {
	kind, err := review.Load(r.PathValue("kind"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Security-Policy", viewPolicy(s.origin(), kind.Name))
	serveToView(w, r, kind.Files, r.PathValue("file"))
}

// serveToView lets a frame with no origin load a module.
func serveToView(w http.ResponseWriter, r *http.Request, files fs.FS, name string) {
	w.Header().Set("Access-Control-Allow-Origin", "null")
	serveFile(w, r, files, name)
}

// serveFile lists no folder, and serves nothing hidden, such as a kind's own .git.
func serveFile(w http.ResponseWriter, r *http.Request, files fs.FS, name string) {
	if info, err := fs.Stat(files, name); err != nil || info.IsDir() || strings.Contains("/"+name, "/.") {
		http.NotFound(w, r)
		return
	}
	http.ServeFileFS(w, r, files, name)
}
