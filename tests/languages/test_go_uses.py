import pytest

from tests.languages.cases import found_and_marked

STORE = """
    package store
    type User struct {
        Name string
        Boss *User
    }
    type Order struct {
        Name string
        Buyer *User
    }
    type Store interface {
        List() ([]*User, error)
    }
    type Role int
    const (
        Guest Role = iota
        Admin
    )
"""
HEAD = 'package api\nimport (\n\tdb "example.com/shop/store"\n)\n'
CASES = {
    "selectors": """
        func f(a *db.User, user db.Order, b map[string]db.User, c any) {
            use(a.Boss.Name) <-
            use(user.Name)
            use(user.Buyer.Name) <-
            use(b["k"].Name) <-
            use(c.(db.User).Name) <-
            use("a.Name") // a.Name
        }
    """,
    "results and loops": """
        func f(s db.Store, a db.Order) {
            all, err := s.List()
            use(err.Name)
            for _, x := range all {
                use(x.Name) <-
            }
            if a := a.Buyer; a != nil {
                use(a.Name) <-
            }
            use(a.Name)
            use(a.Payer().Name) <-
        }
    """,
    "literals": """
        var a = &db.User{Name: "a"} <-
        var b = db.Order{Name: "a"}
        var c = []db.User{{Name: "a"}} <-
        var d = map[string]*db.User{"k": {Name: "a"}} <-
        var e = a.Name <-
    """,
    "embedding and type switches": """
        type Admin struct {
            *db.User
        }
        func (a Admin) f(x any) {
            use(a.Name) <-
            use(a.User.Name) <-
            switch y := x.(type) {
            case *db.User:
                use(y.Name) <-
            case *db.Order:
                use(y.Name)
            }
        }
    """,
}


def shop(use, store=STORE):
    return {
        "go.mod": "module example.com/shop\n",
        "store/user.go": store,
        "store/order.go": "package store\nfunc (o *Order) Payer() *User { return nil }\n",
        "api/use.go": HEAD + use,
    }


@pytest.mark.parametrize("store", [STORE, STORE.replace("Name string", "", 1)], ids=["there", "field gone"])
@pytest.mark.parametrize("case", CASES)
def test_a_field_is_followed(case, store):
    found, marked = found_and_marked(shop(CASES[case], store), "User.Name", "store/user.go")
    assert found == marked


@pytest.mark.parametrize(
    ("key", "defined_in", "use"),
    [
        ("Role.Admin", "store/user.go", "var a = db.Admin <-\nvar b = db.Guest\nvar Admin = 1\n"),
        ("Admin", "store/user.go", "var a = db.Admin <-\nvar Admin = 1\nvar b = Admin\n"),
        ("Role.Owner", "store/user.go", "var a = db.Owner <-\nvar b = other.Owner\n"),
        ("Order.Payer", "store/order.go", "func f(a db.Order, b db.User) {\na.Payer() <-\nb.Payer()\n}\n"),
    ],
)
def test_constants_and_methods(key, defined_in, use):
    found, marked = found_and_marked(shop(use), key, defined_in)
    assert found == marked
