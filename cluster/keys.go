package cluster

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

var identityKey = []byte{codec.PrefixNodes, 'k'}

const identityName = "node.cqsql.invalid"

// identity is the one certificate that all nodes show and accept. Whoever can read it can read the data too.
type identity struct {
	Certificate []byte             `json:"certificate"`
	Key         ed25519.PrivateKey `json:"key"`
}

// sharedTLS returns the configuration for both ends of a link. The first node to ask makes the key.
func sharedTLS(ctx context.Context, s Store) (*tls.Config, error) {
	for {
		id, stored, err := store.ReadRecord[identity](ctx, s.Peek(), "the nodes' key", identityKey)
		if err == nil && stored != nil {
			return id.config()
		}
		if err == nil {
			err = createIdentity(ctx, s)
		}
		if err != nil && !errors.Is(err, store.ErrGuardFailed) {
			return nil, fmt.Errorf("get the nodes' key: %w", err)
		}
	}
}

func createIdentity(ctx context.Context, s Store) error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		DNSNames: []string{identityName}, NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return err
	}
	encoded, err := store.EncodeRecord(identity{certificate, private})
	if err != nil {
		return err
	}
	batch := &store.Batch{Essential: true}
	batch.Expect(identityKey, nil)
	batch.Put(identityKey, encoded)
	return s.Commit(ctx, batch)
}

func (id identity) config() (*tls.Config, error) {
	certificate, err := x509.ParseCertificate(id.Certificate)
	if err != nil {
		return nil, fmt.Errorf("%w: the nodes' certificate: %w", codec.ErrCorrupt, err)
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{id.Certificate}, PrivateKey: id.Key}},
		RootCAs:      trusted, ServerName: identityName,
		ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13,
	}, nil
}
