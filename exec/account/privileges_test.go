package account

import (
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/stretchr/testify/assert"
)

func TestSharedPrivilegesAreTheNarrowestThatAllHave(t *testing.T) {
	wide, narrow := mysql_db.NewPrivilegeSet(), mysql_db.NewPrivilegeSet()
	wide.AddGlobalStatic(sql.PrivilegeType_Select, sql.PrivilegeType_Super)
	wide.AddDatabase("shop", sql.PrivilegeType_Insert)
	narrow.AddTable("shop", "orders", sql.PrivilegeType_Select, sql.PrivilegeType_Insert, sql.PrivilegeType_Delete)
	shared := Shared(Privileges{wide}, Privileges{narrow})

	assert.True(t, shared.Allows(sql.PrivilegeType_Select, "shop", "orders"))
	assert.True(t, shared.Allows(sql.PrivilegeType_Insert, "shop", "orders"))
	assert.False(t, shared.Allows(sql.PrivilegeType_Delete, "shop", "orders"), "SUPER implies none on tables")
	assert.False(t, shared.Allows(sql.PrivilegeType_Select, "shop", "customers"))
	assert.False(t, shared.AllowsDynamic("backup_admin"))
}
