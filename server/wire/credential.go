package wire

import (
	"crypto/sha1" //nolint:gosec // mysql_native_password is defined by SHA-1
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dolthub/vitess/go/mysql"
)

const (
	// maxSHA2Password is MySQL's limit. The hash takes time by the square of the length.
	maxSHA2Password = 256
	sha2HashLength  = len("$A$005$") + 20 + 43
)

// Credential is what is stored about an account's password.
type Credential struct {
	// Plugin is mysql.user.plugin. Unless it is mysql_native_password,
	// caching_sha2_password or empty, no password is accepted.
	Plugin string
	// Hash is mysql.user.authentication_string of either plugin, and empty for no password.
	Hash string
	// Account identifies the account to the Handler, which gets it back in the Login.
	Account string
}

// NativeHash returns the Hash that mysql_native_password stores for password.
func NativeHash(password string) string {
	if password == "" {
		return ""
	}
	return fmt.Sprintf("*%X", sumSHA1(sumSHA1([]byte(password))))
}

// Verify reports whether password is the account's.
func (c Credential) Verify(password string) bool {
	switch {
	case !c.usesPassword():
		return false
	case !c.isSHA2():
		return same([]byte(NativeHash(password)), []byte(strings.ToUpper(c.Hash)))
	case len(c.Hash) != sha2HashLength, len(password) > maxSHA2Password:
		return false
	}
	_, rounds, salt, _, err := mysql.DeserializeCachingSha2PasswordAuthString([]byte(c.Hash))
	if err != nil || rounds < 1 {
		return false
	}
	hash, err := mysql.SerializeCachingSha2PasswordAuthString(password, salt, rounds)
	return err == nil && same(hash, []byte(c.Hash))
}

func (c Credential) usesPassword() bool {
	return c.Plugin == "" || c.Plugin == pluginNative || c.Plugin == pluginCachingSHA2
}

func (c Credential) isSHA2() bool { return strings.HasPrefix(c.Hash, "$A$") }

// verifyNative checks a proof of SHA1(password) XOR SHA1(salt, stored).
func (c Credential) verifyNative(salt, proof []byte) bool {
	if isEmptyProof(proof) {
		return c.Hash == ""
	}
	stored, err := hex.DecodeString(strings.TrimPrefix(c.Hash, "*"))
	return err == nil && unmasks(proof, sumSHA1(slices.Concat(salt, stored)), sumSHA1, stored)
}

// digestCache holds SHA256(SHA256(password)) for the accounts that have logged
// in with their password in full, which lets them log in by a proof alone. An
// entry counts only while the account's stored hash stays the same.
type digestCache struct {
	mu        sync.Mutex
	byAccount map[string]cachedDigest
}

type cachedDigest struct {
	hash   string
	digest []byte
}

func (d *digestCache) remember(credential Credential, password []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byAccount == nil {
		d.byAccount = make(map[string]cachedDigest)
	}
	d.byAccount[credential.Account] = cachedDigest{credential.Hash, sumSHA256(sumSHA256(password))}
}

// verify checks a proof of SHA256(password) XOR SHA256(digest, salt).
func (d *digestCache) verify(credential Credential, salt, proof []byte) bool {
	d.mu.Lock()
	cached, found := d.byAccount[credential.Account]
	d.mu.Unlock()
	return found && cached.hash == credential.Hash &&
		unmasks(proof, sumSHA256(slices.Concat(cached.digest, salt)), sumSHA256, cached.digest)
}

// unmasks reports whether proof XOR mask hashes to want. It overwrites mask.
func unmasks(proof, mask []byte, sum func([]byte) []byte, want []byte) bool {
	if len(proof) != len(mask) {
		return false
	}
	subtle.XORBytes(mask, mask, proof)
	return same(sum(mask), want)
}

func same(a, b []byte) bool { return subtle.ConstantTimeCompare(a, b) == 1 }

func sumSHA1(data []byte) []byte {
	sum := sha1.Sum(data) //nolint:gosec // see the import
	return sum[:]
}

func sumSHA256(data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:]
}
