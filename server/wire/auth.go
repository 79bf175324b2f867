package wire

import (
	"bytes"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The ways of proving a password, as clients name them.
const (
	pluginNative      = "mysql_native_password"
	pluginCachingSHA2 = "caching_sha2_password"
	pluginSHA256      = "sha256_password"
)

// One-byte messages of the two SHA-256 plugins.
const (
	sha256WantsKey     = 1
	cachingWantsKey    = 2
	cachingProofIsGood = 3
	cachingSendInFull  = 4
)

// decoy stands in for an account that does not exist, so that the client goes
// through the same steps as with a wrong password.
var decoy = Credential{Plugin: pluginNative, Hash: "*0000000000000000000000000000000000000000"}

// authenticate returns the account whose password the client has proved.
func (c *Conn) authenticate(h hello) (string, error) {
	credential, exists, err := c.server.config.Handler.Credential(c.ctx, h.User, h.Host)
	if err != nil {
		return "", err
	}
	if exists = exists && credential.usesPassword(); !exists {
		credential = decoy
	}
	a := authentication{conn: c, hello: h, credential: credential}
	proved, err := a.run()
	if err != nil {
		return "", err
	}
	if !proved || !exists {
		using := "YES"
		if isEmptyProof(a.proof) {
			using = "NO"
		}
		return "", sqlerr.New(sqlerr.AccessDenied, "Access denied for user '%.32s'@'%s' (using password: %s)", h.User, h.Host, using)
	}
	return credential.Account, nil
}

// authentication is one attempt to log in. It uses whichever plugin both the
// client and the stored hash allow, whatever plugin the account names. Clients
// allow one switch of plugin, no more.
type authentication struct {
	hello
	conn       *Conn
	credential Credential
}

func (a *authentication) run() (bool, error) {
	canSwitch := a.conn.can(capPluginAuth)
	nativeWorks := !a.credential.isSHA2()
	// libmysql has no built-in native plugin from version 9 on.
	libmysql := a.Attributes["_client_name"] == "libmysql"
	switch {
	case a.plugin == pluginCachingSHA2:
		if proved, settled := a.tryCache(); settled {
			return proved, nil
		}
		// Without TLS, most clients refuse to fetch the key that the caching
		// plugin needs next, unless they are given an option.
		switch {
		case a.conn.TLS():
		case libmysql:
			return a.switchToSHA256()
		case nativeWorks:
			return a.switchToNative()
		}
		return a.askInFull()
	case !canSwitch, a.plugin == pluginNative && nativeWorks && len(a.proof) > 0:
		// An empty proof may only mean that the client awaits its own plugin's salt.
		return a.credential.verifyNative(a.conn.salt, a.proof), nil
	case nativeWorks && (a.plugin == pluginNative || !libmysql):
		return a.switchToNative()
	case libmysql && !a.conn.TLS():
		return a.switchToSHA256()
	default:
		return a.switchToCaching()
	}
}

func (a *authentication) switchTo(plugin string) (err error) {
	request := appendTerminated([]byte{markSwitch}, plugin)
	a.proof, err = a.conn.ask(appendTerminated(request, string(a.conn.salt)))
	return err
}

func (a *authentication) switchToNative() (bool, error) {
	err := a.switchTo(pluginNative)
	return err == nil && a.credential.verifyNative(a.conn.salt, a.proof), err
}

func (a *authentication) switchToCaching() (bool, error) {
	if err := a.switchTo(pluginCachingSHA2); err != nil {
		return false, err
	}
	if proved, settled := a.tryCache(); settled {
		return proved, nil
	}
	return a.askInFull()
}

// switchToSHA256 uses the older plugin, which fetches the key unasked.
func (a *authentication) switchToSHA256() (bool, error) {
	if err := a.switchTo(pluginSHA256); err != nil {
		return false, err
	}
	if isEmptyProof(a.proof) {
		return a.credential.Verify(""), nil
	}
	return a.verifyEncrypted(a.proof, sha256WantsKey)
}

// tryCache checks the caching plugin's first proof. A proof that does not match
// settles nothing, since the client must not learn what the cache holds.
func (a *authentication) tryCache() (proved, settled bool) {
	if isEmptyProof(a.proof) {
		return a.credential.Verify(""), true
	}
	if !a.conn.server.digests.verify(a.credential, a.conn.salt, a.proof) {
		return false, false
	}
	a.conn.stream.write([]byte{markMoreAuth, cachingProofIsGood})
	return true, true
}

func (a *authentication) askInFull() (bool, error) {
	answer, err := a.conn.ask([]byte{markMoreAuth, cachingSendInFull})
	if err != nil {
		return false, err
	}
	if a.conn.TLS() {
		return a.verifyPassword(answer), nil
	}
	return a.verifyEncrypted(answer, cachingWantsKey)
}

// verifyEncrypted checks a password that the client has encrypted with the
// server's key, or will once it has been sent that key.
func (a *authentication) verifyEncrypted(answer []byte, wantsKey byte) (bool, error) {
	key, err := a.conn.server.key()
	if err == nil && bytes.Equal(answer, []byte{wantsKey}) {
		answer, err = a.conn.ask(append([]byte{markMoreAuth}, key.public...))
	}
	if err != nil {
		return false, err
	}
	password, ok := key.decrypt(answer, a.conn.salt)
	return ok && a.verifyPassword(password), nil
}

func (a *authentication) verifyPassword(terminated []byte) bool {
	password := bytes.TrimSuffix(terminated, []byte{0})
	if !a.credential.Verify(string(password)) {
		return false
	}
	a.conn.server.digests.remember(a.credential, password)
	return true
}

// isEmptyProof reports whether the client has no password.
func isEmptyProof(proof []byte) bool { return len(proof) == 0 || len(proof) == 1 && proof[0] == 0 }
