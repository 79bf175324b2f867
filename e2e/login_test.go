package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"database/sql"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// login is one attempt. With a certificate to trust it uses TLS, and without one it does not.
type login struct{ address, user, password, trusted string }

func (l login) url() string {
	return "mysql://" + l.user + ":" + l.password + "@" + l.address + "/?" + l.trusted
}

func (l login) either(withTLS, without string) string {
	if l.trusted != "" {
		return withTLS + l.trusted
	}
	return without
}

func each(logins []login, text func(login) string) (texts []string) {
	for _, l := range logins {
		texts = append(texts, text(l))
	}
	return texts
}

// loginClients print a line for each attempt: "in" and the version of TLS, or the number of the error.
var loginClients = map[string]func(*testing.T, []login) string{
	"mysql":   loginByCLI("mysql", "--ssl-mode=VERIFY_IDENTITY --ssl-ca=", "--ssl-mode=DISABLED"),
	"mariadb": loginByCLI("mariadb", "--ssl-verify-server-cert --ssl-ca=", "--skip-ssl"),
	"go":      loginByGo,
	"python": func(t *testing.T, logins []login) string {
		return printed(t, exec.CommandContext(t.Context(), python(t), append([]string{"testdata/clients/login.py"}, each(logins, login.url)...)...))
	},
	"node": func(t *testing.T, logins []login) string {
		return printed(t, node(t, append([]string{"login.js"}, each(logins, login.url)...)...))
	},
	"jdbc": func(t *testing.T, logins []login) string {
		return printed(t, javaProgram(t, "Login.java")(each(logins, func(l login) string {
			return "jdbc:mariadb://" + l.address + "/?user=" + l.user + "&password=" + l.password +
				l.either("&useSsl=true&serverSslCert=", "&allowPublicKeyRetrieval=true")
		})...))
	},
	"mariadb_odbc": loginByODBC(mariaDBODBC, "SSLVERIFY=1;SSLCA=", ""),
	"mysql_odbc":   loginByODBC(mysqlODBC, "SSLMODE=VERIFY_IDENTITY;SSLCA=", "SSLMODE=DISABLED"),
}

func loginByCLI(program, withTLS, without string) func(*testing.T, []login) string {
	failure := regexp.MustCompile(`(?s).*ERROR (\d+).*`)
	return func(t *testing.T, logins []login) string {
		return strings.Join(each(logins, func(l login) string {
			flags := append(strings.Fields(l.either(withTLS, without)), "-u", l.user, "-N", "-e", "SHOW STATUS LIKE 'Ssl_version'")
			cmd := cli(t, program, l.address, flags...)
			cmd.Env = append(os.Environ(), "MYSQL_PWD="+l.password)
			output, _ := cmd.CombinedOutput() // it says what has gone wrong
			return strings.Replace(failure.ReplaceAllString(string(output), "$1\n"), "Ssl_version\t", "in ", 1)
		}), "")
	}
}

func loginByODBC(driver func(*testing.T) string, withTLS, without string) func(*testing.T, []login) string {
	return func(t *testing.T, logins []login) string {
		cmd := odbcProgram(t, driver(t), "login.c")(logins[0].address, "", each(logins, func(l login) string {
			return "UID=" + l.user + ";PWD=" + l.password + ";" + l.either(withTLS, without)
		})...)
		cmd.Args[1] = strings.Replace(cmd.Args[1], "UID=root;DATABASE=;", "", 1)
		return printed(t, cmd)
	}
}

func (l login) goConfig(t *testing.T) *mysql.Config {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd = "tcp", l.address, l.user, l.password
	if l.trusted != "" {
		config.TLS = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
		require.True(t, config.TLS.RootCAs.AppendCertsFromPEM([]byte(contents(t, l.trusted))))
	}
	return config
}

func (l login) open(t *testing.T) *sql.DB {
	connector, err := mysql.NewConnector(l.goConfig(t))
	require.NoError(t, err)
	return sql.OpenDB(connector)
}

func loginByGo(t *testing.T, logins []login) string {
	return strings.Join(each(logins, func(l login) string {
		db := l.open(t)
		defer db.Close()
		var name, version string
		if err := db.QueryRowContext(t.Context(), "SHOW STATUS LIKE 'Ssl_version'").Scan(&name, &version); err != nil {
			return strconv.Itoa(sqltest.Number(err)) + "\n"
		}
		return "in " + version + "\n"
	}), "")
}

func TestLogins(t *testing.T) {
	t.Parallel()
	certificate, key := newCertificate(t)
	for name, refusal := range map[string]string{"optional": "", "required": "3159"} {
		s := serve(t, t.TempDir(), "--tls-cert", certificate, "--tls-key", key, "--require-tls="+strconv.FormatBool(refusal != ""))
		admin := sqltest.Use(t, login{s.Address, "root", "", certificate}.open(t))
		for client, run := range loginClients {
			t.Run("TLS "+name+"/"+client, func(t *testing.T) {
				var logins []login
				var want []string
				for _, plugin := range []string{"caching_sha2_password", "mysql_native_password"} {
					for _, trusted := range []string{certificate, ""} {
						// A new account is in no cache, and then is for its second login.
						right := login{s.Address, fmt.Sprint(client, len(logins)), "s3cret", trusted}
						admin.Exec("CREATE USER " + right.user + " IDENTIFIED WITH " + plugin + " BY 's3cret'")
						logins = append(logins, right, right, login{s.Address, right.user, "guess", trusted})
						switch {
						case trusted != "":
							want = append(want, "in TLS", "in TLS", "1045")
						case refusal != "":
							want = append(want, refusal, refusal, refusal)
						default:
							want = append(want, "in ", "in ", "1045")
						}
					}
				}
				require.Equal(t, want, strings.Split(strings.TrimSuffix(tlsVersion.ReplaceAllString(run(t, logins), "TLS"), "\n"), "\n"))
			})
		}
	}
}

var tlsVersion = regexp.MustCompile(`TLSv1\.[23]`)

func TestRequireTLSWithItsOwnCertificate(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir(), "--require-tls")
	require.Regexp(t, tlsVersion, printed(t, mysqlCLI(t, s.Address, "-e", "SHOW STATUS LIKE 'Ssl_version'")))
	require.Equal(t, "3159\n", loginByGo(t, []login{{address: s.Address, user: "root"}}))

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+s.HTTPAddress+"/management/v1/nodes", nil)
	require.NoError(t, err)
	request.SetBasicAuth("root", "")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusForbidden, response.StatusCode)

	request.URL.Path = "/"
	response, err = http.DefaultTransport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, "https://"+s.HTTPAddress+"/", response.Header.Get("Location"))
}

// newCertificate returns the files of a self-signed certificate for loopback.
func newCertificate(t *testing.T) (certificate, key string) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "127.0.0.1"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	require.NoError(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "pem")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	return write("CERTIFICATE", signed), write("PRIVATE KEY", secret)
}
