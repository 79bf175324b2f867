package exec

import (
	"context"

	"github.com/cqsql/cqsql/exec/account"
)

// CreateRoot gives a new store its first account. It does nothing to any other store.
func (e *Engine) CreateRoot(ctx context.Context, password string) error {
	if _, err := e.Catalog.Schema(ctx); err != nil || e.Catalog.Accounts().Exist() {
		return err
	}
	s, err := e.NewSession(Login{Account: account.Root})
	if err != nil {
		return err
	}
	defer s.Close()
	err = s.Do(ctx, "CREATE USER root", func(st *Statement) error {
		grants, err := st.access.EditGrants(st.ctx)
		if err != nil {
			return err
		}
		editor := grants.Editor()
		defer editor.Close()
		if len(editor.GetUsersByUsername(account.Root.User)) > 0 {
			return nil // another node was quicker
		}
		grants.AddSuperUser(editor, account.Root.User, account.Root.Host, password)
		return grants.Persist(st.ctx, editor)
	})
	if err == nil {
		_, err = e.Catalog.Schema(ctx) // loads the accounts
	}
	return err
}

// Credential is account.CredentialOf, as the accounts now are.
func (e *Engine) Credential(ctx context.Context, user, host string) (account.Credential, bool, error) {
	if _, err := e.Catalog.Schema(ctx); err != nil { // brings the accounts up to date
		return account.Credential{}, false, err
	}
	credential, found := account.CredentialOf(e.Catalog.Accounts(), user, host)
	return credential, found, nil
}
