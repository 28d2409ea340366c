from tests.languages import samples
from tests.languages.cases import compared, edited, edits, worded


@edits(
    ("    id: int\n", "", "!removed User.id"),
    ("id: int", "id: uuid.UUID", "!retyped User.id"),
    ("id: int", "id: int | None = None", "!retyped User.id"),
    ("id: int", "id: int = 1", "relaxed User.id"),
    ("full_name", "display", "!renamed User.full_name > User.display; added User.display"),
    ('Optional[str] = "hunter2"', "Optional[str]", "!required User.full_name"),
    ('Optional[str] = "hunter2"', "str", "!required User.full_name"),
    ('Optional[str] = "hunter2"', "'None|str' = 'other'", ""),
    ("List[uuid.UUID]", "list[ UUID ]", ""),
    ("_cache: dict", "city: str", "!required User.city"),
    ("_cache: dict", "city: str = Field(min_length=1)", "!required User.city"),
    ("_cache: dict", "city: str = ''", "added User.city"),
    ("_cache: dict", "_other: int", ""),
    ("    x: float", "    y: int\n    x: float", "!required Point.y"),
    ("depth: int", "depth: int\n    width: int", "added Options.width"),
    (", total=False", "", "!required Options.depth"),
    ("limit: int", "limit: int\n    burst: int", "added Service.burst"),
    ("ADMIN =", "OWNER =", "!renamed Role.ADMIN > Role.OWNER; added Role.OWNER"),
    ("    GUEST = 4242\n", "", "!removed Role.GUEST"),
    ('"fast", "slow"', '"fast"', "!retyped Mode"),
    ('"fast", "slow"', "'slow', 'fast', 'idle'", "relaxed Mode"),
    ("CharField(max_length=", "CharField(null=True, max_length=", "!retyped Post.title"),
    ("Column(Integer,", "Column(Text,", "!retyped Row.size"),
    ("class Row(Base):", "class Row(Base):\n    code = Column(Text, nullable=False)", "!required Row.code"),
    ("self.db = db", "pass", "!removed Service.db"),
    ("self.db = db", "self.db: Db = db", "retyped Service.db"),
    ("retries=4242", "retries", "!required Service"),
    ("ready(self) -> bool", "ready(self) -> int", "!retyped Service.ready"),
    ("    @property\n", "", "!retyped Service.ready"),
    ("job: str,", "job: str, queue: str,", "!required Service.run"),
    ("job: str,", "job: str, queue: str = '',", "relaxed Service.run"),
    ("job: str,", "job: str | None,", "relaxed Service.run"),
    ("job: str,", "task: str,", "!retyped Service.run"),
    ("job: str, *,", "*, job: str,", "!retyped Service.run"),
    ("def run", "async def run", "!retyped Service.run"),
    ("def create_user", "def add_user", "!renamed create_user > add_user; added add_user"),
    ('(email: str, name: str = "hunter2")', "(\n  email:str,  # why\n  name:str='x',\n)", ""),
    ("_helper(a)", "_helper(a, b)", ""),
    ("local = 1", "other = 1", ""),
    ("class Point", "class Spot", "!renamed Point > Spot; !renamed Point.x > Spot.x; added Spot; added Spot.x"),
    ("@dataclass\nclass Point:\n    x: float", "", "!removed Point; !removed Point.x"),
    ("def _helper(a): ...", "class New(BaseModel):\n    a: int", "added New; added New.a"),
    ("User(UserBase,", "User(SQLModel,", "!removed User.email"),
    ("email: str = Field", "email: bytes = Field", "!retyped UserBase.email"),
    ("    id: int\n", "    id: (\n", "unread app/models.py"),
    ("    x: float\n", "", "unread app/models.py"),
    ("    limit: int\n", "      limit: int\n", "unread app/models.py"),
)
def test_python(old, new, expected):
    assert worded(edited(samples.PYTHON, old, new)) == expected


@edits(
    ('"/login"', '"/enter"', "!renamed POST /api/users/login > POST /api/users/enter; added POST /api/users/enter"),
    ("router.post", "router.put", "!renamed POST /api/users/login > PUT /api/users/login; added PUT /api/users/login"),
    ("user_id", "id", ""),
    ("def login", "def enter", ""),
    ("session: SessionDep", "user: CurrentUser", ""),
    ('Query("hunter2")', "Query()", "!required GET /api/users/{user_id}"),
    ("response_model=User", "response_model=Item", "!retyped GET /api/users/{user_id}"),
    ('@router.post("/login")\nasync def login(): ...', "", "!removed POST /api/users/login"),
    ('prefix="/api"', "prefix=settings.PREFIX", ""),
    ('prefix="/api")', 'prefix="/v2"', "unread app/main.py"),
    (
        'prefix="/api"',
        'prefix="/v2"',
        "!renamed GET /api/users/{user_id} > GET /v2/users/{user_id}; "
        "!renamed POST /api/users/login > POST /v2/users/login; "
        "added GET /v2/users/{user_id}; added POST /v2/users/login",
    ),
)
def test_fastapi(old, new, expected):
    assert worded(edited(samples.FASTAPI, old, new)) == expected


@edits(
    (', "PUT"', "", "!removed PUT /store/items/<int:id>"),
    ("<int:id>", "<int:key>", ""),
    ('url_prefix="/shop"', 'url_prefix="/unused"', ""),
)
def test_flask(old, new, expected):
    assert worded(edited(samples.FLASK, old, new)) == expected


@edits(
    ("id: number;", "", "!removed User.id"),
    ("id: number;", "id: number | null;", "!retyped User.id"),
    ("id: number;", "key: number;", "!renamed User.id > User.key; added User.key"),
    ("id: number;", "id?: number;", "relaxed User.id"),
    ("name?: string", "name: string", "!required User.name"),
    ("name?: string", "name?: undefined | string", ""),
    ("name?: string", "name?: string; age: number", "!required User.age"),
    ("name?: string", "name?: string; age?: number", "added User.age"),
    ("Array<'a' | 'b'>", '("b"|"a")[]', ""),
    ("city: string", "city: string, zip?: string", "relaxed User.address"),
    ("city: string", "town: string", "!retyped User.address"),
    ("{ city: string };\n}", "Address;\n}\ntype Address = { city: string }", ""),
    ("secret: string", "secret: number", "!retyped User.secret"),
    ("type Admin = User & { level: number };", "interface Admin extends User { level: number }", ""),
    ("User & {", "Omit<User, 'id'> & {", "!removed Admin.id"),
    ("level: number", "level: string", "!retyped Admin.level"),
    (" | 'banned'", "", "!removed Status.banned"),
    ("'active' | 'banned'", "'banned' | 'new' | 'active'", "added Status.new"),
    ("Red =", "Pink =", "!renamed Color.Red > Color.Pink; added Color.Pink"),
    ("public url", "url", "!removed Store.url"),
    ("private cache = 1", "extra: string", "added Store.extra"),
    ("token = 'hunter2'", "token", "!required Store"),
    ("load(id: string)", "load(key: string)", ""),
    ("load(id: string)", "load(id: string, fresh: boolean)", "!required Store.load"),
    ("load(id", "private load(id", "!removed Store.load"),
    ("z.string().min(4242)", "z.number()", "!retyped userSchema.email"),
    ("z.string().min(4242)", "z.string().email()", ""),
    (".default('hunter2')", "", "!required userSchema.plan"),
    ("force?: number", "force?: number; quiet?: boolean", "relaxed save"),
    ("force?: number", "force?: number; quiet: boolean", "!required save"),
    (
        "function save(user: User, { force = 4242 }: { force?: number }): void {}",
        "const save = (who: User, options: { force?: number }): void => {}",
        "",
    ),
    ("export function save", "function save", "!removed save"),
    ("export function save", "export const save = wrap(inner);\nfunction inner", ""),
    ("function Page", "function Screen", ""),
    ("title: string", "title: number", "!retyped Page"),
    ("local(a: number)", "local()", ""),
    ("id: number;", "id: ;", "unread src/user.ts"),
)
def test_typescript(old, new, expected):
    assert worded(edited(samples.TYPESCRIPT, old, new)) == expected


@edits(
    ("/login", "/enter", "!renamed POST /api/login > POST /api/enter; added POST /api/enter"),
    (":id", ":key", ""),
    ("/elsewhere", "/other", ""),
    (
        "'/api'",
        "'/v2'",
        "!renamed GET /api/users/:id > GET /v2/users/:id; !renamed POST /api/login > POST /v2/login; "
        "added GET /v2/users/:id; added POST /v2/login",
    ),
    ("{ add, ", "{ ", "!removed add"),
    ("b = 4242", "b", "!required add"),
    ("sub(a)", "sub(a, b)", "!required sub"),
    ("exports.mul", "exports.times", "!renamed mul > times; added times"),
)
def test_express_and_commonjs(old, new, expected):
    assert worded(edited(samples.EXPRESS, old, new)) == expected


@edits(
    ("ID   int ", "ID string ", "!retyped User.ID"),
    ('json:"id"', 'json:"key"', "!retyped User.ID"),
    ('default:"hunter2"', 'db:"id"', ""),
    ("Name string", "Title string", "!renamed User.Name > User.Title; added User.Title"),
    ("note string", "Age int", "added User.Age"),
    ("\tBase\n", "", "!removed User.Created"),
    ("Find(id int)", "Find(key int)", ""),
    ("(*User, error)", "(user *User, err error)", ""),
    ("(*User, error)", "*User", "!retyped Finder.Find"),
    ('\tGuest Role = "4242"\n', "", "!removed Role.Guest"),
    ("Admin Role", "Owner Role", "!renamed Role.Admin > Role.Owner; added Role.Owner"),
    ("type Role string", "type Role int", "!retyped Role"),
    ("interface{})", "any)", ""),
    ("force bool", "force bool, n int", "!retyped User.Save"),
    ("a, b int", "a int, b int, more ...string", "relaxed New"),
    ("a, b int", "a, b, c int", "!required New"),
    ("{id}", "{key}", ""),
    ("GET /users", "GET /people", "!renamed GET /users/{id} > GET /people/{id}; added GET /people/{id}"),
    ('http.Handle("/health", health)', "", "!removed ANY /health"),
    ("Name string", "Name struct {", "unread store/user.go"),
)
def test_go(old, new, expected):
    assert worded(edited(samples.GO, old, new)) == expected


@edits(
    ("size: number", "size: Percent", "!retyped Box.size"),
    ("size: number", "size: Count", ""),
    ("unit: 'Count'", "unit: 'number'", "!retyped Box.unit"),
    ("unit: 'Count'", "unit: CountOf", "!retyped Box.unit"),
    ("interface Row { id: number; box: Box }", "type Row = Omit<Theirs, 'box'> & { box: Box }", ""),
)
def test_what_an_alias_stands_for(old, new, expected):
    text = """
        type Count = number;
        type Percent = Branded<number, 'Percent'>;
        type Theirs = library['schemas']['row'];
        export interface Box { size: number; unit: 'Count' }
        export interface Row { id: number; box: Box }
    """
    assert worded(edited({"a.ts": text}, old, new)) == expected


def test_an_ampersand_in_jsx_is_no_error():
    before = "export function Menu(a: string) { return <a href='/'>Home</a>; }\n"
    after = "export function Menu(a: number) { return <a href='/?a=1&b=2'>Q&A, this & that</a>; }\n"
    assert worded(compared({"a.tsx": before}, {"a.tsx": after})) == "!retyped Menu"
