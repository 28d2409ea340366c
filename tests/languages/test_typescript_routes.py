"""The routes of Express, Next.js and NestJS."""

import pytest

from hivemind_helper.languages.compare.changes import compare
from hivemind_helper.languages.literals import without_new_literals
from tests.languages.cases import Project, compared, edited, edits, found_and_marked, worded


def broken(comparison):
    """The routes that break."""
    changes = [each for each in comparison.changes if each["breaking"] and each["kind"] == "route"]
    return worded(comparison._replace(changes=changes)).replace("!", "")


EXPRESS = """
const app = express();
app.get('/items/', list);
app.get('/items/:id/:part?', show);
app.post('/span/:from-:to', add);
"""


@edits(
    ("'/items/'", "'/items'", ""),
    ("'/items/'", "'/Items'", ""),
    (":from-:to", ":a-:b", ""),
    ("'/items/'", "['/things', '/items']", ""),
    ("app.get('/items/'", "const ITEMS = '/items';\napp.get(ITEMS", ""),
    ("app.post", "app.all", ""),
    ("/:part?", "{/:piece}", ""),
    ("/:id/:part?", "/*", ""),
    (":part?", ":part", "removed GET /items/:id"),
    ("'/items/'", "'/:kind'", "renamed GET /items/ > GET /:kind"),
)
def test_express_answers_the_same_requests(old, new, expected):
    assert broken(edited({"app.js": EXPRESS}, old, new)) == expected


@pytest.mark.parametrize(
    ("setup", "path"),
    [
        ("express(); app.set('strict routing', true)", "/items"),
        ("Router({ strict: true })", "/items"),
        ("express(); app.enable('case sensitive routing')", "/Items/"),
    ],
)
def test_strict_routing_tells_them_apart(setup, path):
    files = {"app.js": EXPRESS.replace("express()", setup)}
    expected = f"renamed GET /items/ > GET {path}" if path.endswith("/") else "retyped GET /items/"
    assert broken(edited(files, "'/items/'", f"'{path}'")) == expected


HANDLERS = "export const runtime = 'edge'\nexport async function GET(request: Request) {}\n"
PAGE = "export default function handler(req, res) {}\n"


@pytest.mark.parametrize(
    ("path", "text", "routes"),
    [
        ("app/route.ts", HANDLERS, ["GET /"]),
        ("web/src/app/(shop)/api/items/[id]/route.js", HANDLERS, ["GET /api/items/{id}"]),
        ("app/src/app/app/%5Fa/[...rest]/route.ts", HANDLERS, ["GET /app/_a/*rest"]),
        ("app/docs/[[...rest]]/route.ts", HANDLERS, ["GET /docs", "GET /docs/*rest"]),
        ("app/a/route.ts", "export const { GET, POST } = handlers", ["GET /a", "POST /a"]),
        ("app/a/route.ts", "const h = auth()\nexport { h as PUT }\nfunction GET() {}", ["PUT /a"]),
        ("app/a/route.ts", "export { GET } from '../../shared'", ["GET /a"]),
        ("pages/api/items/index.ts", PAGE, ["ALL /api/items"]),
        ("src/pages/api/[id].js", PAGE + "if (req.method !== 'POST') res.status(405)", ["POST /api/{id}"]),
        ("pages/api/a.js", PAGE + "if (req.method === 'POST') save()", ["ALL /api/a"]),
    ],
)
def test_a_deleted_file_of_next_takes_its_routes_and_nothing_else(path, text, routes):
    shared = {"shared.ts": HANDLERS}
    assert worded(compared(shared | {path: text}, shared)) == "; ".join(f"!removed {each}" for each in routes)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("app/a/[id]/route.ts", "src/app/(group)/a/[key]/route.js", ""),
        ("app/a/[id]/route.ts", "app/a/[...rest]/route.ts", ""),
        ("app/a/[...rest]/route.ts", "app/a/[[...rest]]/route.ts", ""),
        ("app/a/[...rest]/route.ts", "app/a/[id]/route.ts", "renamed GET /a/*rest > GET /a/{id}"),
        ("app/a/route.ts", "app/A/route.ts", "renamed GET /a > GET /A"),
        ("app/a/route.ts", "app/_a/route.ts", "removed GET /a"),
        ("pages/api/a.ts", "app/api/a/route.ts", ""),
    ],
)
def test_a_moved_file_of_next(old, new, expected):
    before, after = ({path: PAGE if "pages" in path else HANDLERS} for path in (old, new))
    assert broken(compare(Project(before), Project(after), [(old, new)])) == expected
    assert bool(broken(compared(before, after))) == bool(expected)


def test_next_finds_handlers_through_a_star():
    files = {"shared.ts": HANDLERS, "app/a/route.ts": "export * from '../../shared'"}
    assert broken(edited(files, "export * from '../../shared'", "export function PUT() {}")) == "removed GET /a"


@edits(
    ("request: Request", "request: NextRequest, context: Context", ""),
    ("async function GET(request: Request) {}", "const GET = withAuth(() => {})", ""),
    ("export const HEAD = GET", "", ""),
    ("export const DELETE = GET", "", "!removed DELETE /a"),
)
def test_the_handlers_of_next_are_no_functions(old, new, expected):
    files = {"app/a/route.ts": HANDLERS + "export const HEAD = GET\nexport const DELETE = GET\n"}
    assert worded(edited(files, old, new)) == expected


NEST = {
    "api/src/main.ts": """
        async function start() {
          const app = await NestFactory.create(AppModule);
          const prefix = 'api';
          app.setGlobalPrefix(prefix, { exclude: ['health'] });
        }
    """,
    "admin/src/main.ts": "NestFactory.create(Admin).setGlobalPrefix('admin')",
    "api/src/paths.ts": "export enum Paths { Users = 'users' }",
    "api/src/dto.ts": """
        export class NewUser { name: string; @IsOptional() age: number }
        export class Twin { name: string; age?: number }
        export class Patch extends PartialType(OmitType(NewUser, ['age'] as const)) {}
        export class Page { limit?: number }
    """,
    "api/src/users.controller.ts": """
        import { NewUser, Page, Patch, Twin } from './dto';
        import { Paths } from './paths';
        @Controller('users')
        export class Users {
          @Get(['', 'all'])
          // A comment.
          @UseGuards(Guard)
          list(@Query('limit') limit?: number) {}
          @Post(':id')
          add(@Param('id') id: string, @Body() user: NewUser) {}
        }
        @Controller()
        class Health { @Get('health') check() {} }
    """,
}
ADD = "POST /api/users/:id"


@edits(
    ("'users')", "{ path: '/users/' })", ""),
    ("'users')", "Paths.Users)", ""),
    ("'users')", "computed())", ""),
    ("(prefix,", "(config.get('prefix'),", ""),
    ("'admin'", "'staff'", ""),
    ("':id'", "':key'", ""),
    ("['', 'all']", "", "removed GET /api/users/all"),
    ("':id'", "'new/:id'", f"renamed {ADD} > POST /api/users/new/:id"),
    ("['health']", "[]", "renamed GET /health > GET /api/health"),
    ("['health']", "[{ path: 'health', method: RequestMethod.GET }]", ""),
    (
        "['health']",
        "['health', 'users/:id']",
        f"renamed GET /api/users/all > GET /users/all; renamed {ADD} > POST /users/:id",
    ),
    ("@Param('id') id", "@Req() request: Request, @Query('a') a = 1, @Param('id') id", ""),
    ("@Param('id') id", "@Query('a') a", f"required {ADD}"),
    ("@Query('limit') limit?: number", "@Query() page: Page", ""),
    ("@Query('limit') limit?: number", "@Query() page: Unseen", ""),
    ("@Query('limit') limit?", "@Query('limit', new DefaultValuePipe(1)) most", ""),
    ("@Query('limit')", "@Query('most')", "retyped GET /api/users; retyped GET /api/users/all"),
    ("limit?: number) {}", "limit?: Limit[]) {}", ""),
    ("user: NewUser", "user: Twin", ""),
    ("user: NewUser", "user: Partial<NewUser>", ""),
    ("user: NewUser", "user: Patch", f"retyped {ADD}"),
    ("user: NewUser", "user: NewUser[]", f"retyped {ADD}"),
    ("@IsOptional() ", "", f"required {ADD}"),
    ("@IsOptional() ", "role = 'guest'; @IsOptional() ", ""),
)
def test_nest(old, new, expected):
    assert broken(edited(NEST, old, new)) == expected


def test_a_body_is_followed_through_its_bases_and_shown_by_what_differs():
    files = {
        "base.ts": "export class Base { a: 1; b: 1; c: 1; d: 1; e: 1; name: string }",
        "patch.ts": "import { Base } from './base'\nexport class Patch extends PartialType(Base) {}",
        "a.ts": "import { Patch } from './patch'\n@Controller('a') class A { @Put() save(@Body() a: Patch) {} }",
    }
    [change] = (each for each in edited(files, "string", "number").changes if each["kind"] == "route")
    assert (change["old"], change["new"]) == ("PUT /a (body.name?: string, …)", "PUT /a (body.name?: number, …)")
    half_edited = {"base.ts": "export class Base { a: 1; b( }", "a.ts": files["a.ts"] + "\n"}
    assert worded(compared(files, files | half_edited)) == "unread base.ts"


def test_the_versions_of_nest_are_part_of_the_path():
    main = "app.setGlobalPrefix('api'); app.enableVersioning({ type: VersioningType.URI, defaultVersion: '1' })"
    files = {"main.ts": main, "a.ts": "@Controller('a') class A { @Get() list() {} }"}
    assert broken(edited(files, "@Get()", "@Version('2') @Get()")) == "renamed GET /api/v1/a > GET /api/v2/a"
    assert broken(edited(files, "@Get()", "@Version(['1', '2']) @Get()")) == ""


def test_the_shapes_of_a_route_show_the_difference_and_no_new_value():
    path, added = "api/src/users.controller.ts", "@Query('secret') a: 'hidden' | 42"
    [change] = (each for each in edited(NEST, "@Param('id') id: string", added).changes if each["kind"] == "route")
    assert (change["old"], change["new_line"]) == (f"{ADD} (body.name: string, body.age?: number)", 9)
    assert change["new"] == f'{ADD} (query.secret: "hidden" | 42, body.name: string, body.age?: number)'
    safe = without_new_literals(change, NEST[path].replace("@Param('id') id: string", added))
    assert safe["new"] == f"{ADD} (query.…: … | …, body.name: string, body.age?: number)"
    [change] = compared({}, {"app/secret/[id]/route.ts": HANDLERS}).changes
    assert without_new_literals(change, HANDLERS)["new"] == "GET /…/{id}"


def test_a_routes_declaration_is_no_use_of_it():
    files = NEST | {"app/api/users/route.ts": HANDLERS, "web/a.ts": "fetch('/api/users') <-\nfetch('/api/users/1')\n"}
    found, marked = found_and_marked(files, "GET /api/users")
    assert found == marked
