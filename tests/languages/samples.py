"""A small project of each kind. Every value in them has `hunter2` or 4242 in it."""

PYTHON = {
    "app/models.py": '''
import uuid
from typing import List, Optional

Mode = Literal["fast", "slow"]

class UserBase(SQLModel):
    email: str = Field(max_length=50)

class User(UserBase, table=True):
    """hunter2"""
    id: int
    full_name: Optional[str] = "hunter2"  # hunter2
    tags: List[uuid.UUID] = Field(default_factory=list)
    age: Annotated[int, Field(default=4242)]
    _cache: dict

class Role(str, Enum):
    ADMIN = "hunter2"
    GUEST = 4242

@dataclass
class Point:
    x: float

class Options(TypedDict, total=False):
    depth: int

class Post(models.Model):
    title = models.CharField(max_length=50)

class Row(Base):
    size = Column(Integer, default=4242)
    note: Mapped[str] = mapped_column(String(50))

class Service:
    limit: int
    def __init__(self, db, retries=4242):
        self.db = db
        self._lock = None
    @property
    def ready(self) -> bool:
        return True
    def run(self, job: str, *, force: bool = False):
        local = 1

def create_user(email: str, name: str = "hunter2") -> User:
    pass

def _helper(a): ...
'''
}
FASTAPI = {
    "app/main.py": """
from app.api import api
app = FastAPI()
app.include_router(api, prefix="/api")
""",
    "app/api/__init__.py": """
from . import users
api = APIRouter()
api.include_router(users.router)
""",
    "app/api/users.py": """
router = APIRouter(prefix="/users")

@router.get("/{user_id}", response_model=User)
def read_user(user_id: int, session: SessionDep, q: str = Query("hunter2")): ...

@router.post("/login")
async def login(): ...
""",
}
FLASK = {
    "app.py": "from shop import bp as shop\napp.register_blueprint(shop, url_prefix='/store')\n",
    "shop.py": """
bp = Blueprint("shop", __name__, url_prefix="/shop")

@bp.route("/items/<int:id>", methods=["GET", "PUT"])
def item(id): ...
""",
}
TYPESCRIPT = {
    "src/user.ts": """
interface Hidden { secret: string }
export interface User extends Hidden {
  id: number; // hunter2
  name?: string;
  tags: Array<'a' | 'b'>;
  address: { city: string };
}
export type Admin = User & { level: number };
export type Status = 'active' | 'banned';
export enum Color { Red = 'hunter2', Blue = 4242 }
export class Store {
  size: number = 4242;
  private cache = 1;
  constructor(public url: string, token = 'hunter2') {}
  load(id: string): Promise<User> {}
}
export const userSchema = z.object({ email: z.string().min(4242), plan: z.string().default('hunter2') });
export function save(user: User, { force = 4242 }: { force?: number }): void {}
export default function Page(title: string) {}
function local(a: number) {}
"""
}
EXPRESS = {
    "server.js": "const users = require('./routes/users');\nconst app = express();\napp.use('/api', auth, users);\n",
    "routes/users.js": """
const router = express.Router();
router.get('/users/:id', show);
router.route('/login').post((req, res) => {});
client.get('/elsewhere', options);
module.exports = router;
""",
    "lib.js": "function add(a, b = 4242) {}\nmodule.exports = { add, sub(a) {} };\nexports.mul = (a) => 4242;\n",
}
GO = {
    "store/user.go": """
package store

type Base struct{ Created int64 }

type User struct {
	Base
	ID   int    `json:"id" default:"hunter2"`
	Name string // hunter2
	note string
}

type Finder interface {
	Find(id int) (*User, error)
}

type Role string

const (
	Admin Role = "hunter2"
	Guest Role = "4242"
)

func (u *User) Save(force bool, data interface{}) error { return nil }

func New(a, b int) *User {
	mux.HandleFunc("GET /users/{id}", show)
	http.Handle("/health", health)
}
"""
}
OPENAPI = {
    "api.yaml": """
openapi: 3.0.0
paths:
  /users/{id}:
    put:
      operationId: save
      parameters:
        - {name: dry, in: query, schema: {type: boolean, default: hunter2}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/Input'}}}
      responses:
        200:
          content: {application/json: {schema: {$ref: 'parts/user.yaml#/User'}}}
components:
  schemas:
    Input:
      required: [email]
      properties:
        email: {type: string, example: hunter2}
        age: {type: integer}
""",
    "parts/user.yaml": """
User:
  required: [id]
  properties:
    id: {type: number}
    boss: {$ref: '#/User'}
""",
}
SWAGGER = {
    "swagger.json": """{
\t"swagger": "2.0", "basePath": "/v1",
\t"paths": {"/pets": {"post": {
  "parameters": [{"in": "body", "name": "pet", "schema": {"properties": {"name": {"type": "string"}}}}],
  "responses": {"200": {"schema": {"properties": {"id": {"type": "integer", "default": 4242}}}}}}}}
}"""
}
GRAPHQL = {
    "schema.graphql": '''
"""hunter2"""
type User { id: ID!  name: String }
input NewUser { email: String!  plan: String = "hunter2" }
enum Role { ADMIN GUEST }
type Query { users(first: Int = 4242): [User!]! }
''',
    "more.graphql": "extend type Query { me: User }\nextend input NewUser { age: Int }\n",
}
PRISMA = {
    "schema.prisma": """
datasource db {
  url = "postgres://hunter2"
}
model User {
  id    Int     @id @default(4242)
  email String  @map("mail") // hunter2
  bio   String?
  @@index([email])
}
enum Role {
  ADMIN
}
"""
}
SQL = {
    "db/migrations/1_init.sql": """
CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE TABLE people (
  id SERIAL PRIMARY KEY,
  email VARCHAR(80) NOT NULL, -- hunter2; really
  plan TEXT DEFAULT 'hunter2;'
);
""",
    "db/migrations/2_rename.sql": "ALTER TABLE people RENAME TO users;\n",
    "db/migrations/10_age.sql": "ALTER TABLE users ADD COLUMN age INT DEFAULT 4242;\n",
}
ENV = {
    ".env.example": """
DATABASE_URL=postgres://hunter2
export PORT=4242
KEY="first
INNER_hunter2=second"
# DEBUG=hunter2
TOKEN=
"""
}
ALL = [PYTHON, FASTAPI, FLASK, TYPESCRIPT, EXPRESS, GO, OPENAPI, SWAGGER, GRAPHQL, PRISMA, SQL, ENV]
