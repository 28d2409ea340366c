import pytest

from tests.languages.cases import found_and_marked

TYPES = """
    export interface User {
      name: string
      boss?: User
    }
    export type Order = { name: string; buyer: User; watchers: User[] }
    export async function load(): Promise<User | null> {}
    export function save(who: User, order?: Order) {}
"""
HEAD = "import { type User, Order, load, save } from './types';\n"
CASES = {
    "annotations": """
        function f(a: User, b: Partial<User>, c: Omit<User, "name">, d: Readonly<User> | null, user: Order) {
          a.name <-
          b?.name <-
          c.name
          d!.name <-
          a["name"] <-
          user.name
        }
        type A = Pick<User, "boss" | "name"> <-
        type B = User["name"] <-
        type C = Order["name"]
    """,
    "one field to the next": """
        async function f(a: Order, b: Record<string, User>, c: Map<string, User>, d: Order["buyer"]) {
          a.buyer.boss.name; <-
          (await load()).name; <-
          b[k].name; <-
          c.get(k).name; <-
          d.name; <-
          a.name;
        }
    """,
    "loops and callbacks": """
        function f(a: Order[], b: Record<string, User>) {
          for (const x of a[0].watchers) x.name; <-
          for (const x of a) x.name;
          a.map((x) => x.name);
          a.map((x) => x.buyer).filter(Boolean).forEach((x) => x.name); <-
          Object.values(b).find((x) => x.name); <-
          Object.entries(b).map(([key, x]) => x.name); <-
          load().then(({ name }) => 1); <-
        }
    """,
    "destructuring": """
        function f(a: Order) {
          const { name } = a;
          const { buyer: { name: theirs } } = a; <-
          const { watchers: [one], buyer } = a;
          one.name; <-
          const { boss, ...rest } = buyer;
          rest.name; <-
        }
    """,
    "typed literals": """
        const a: User = { name: "a" }; <-
        const b = { name: "a" };
        const c: Order = {
          name: "a",
          buyer: { name }, <-
          watchers: [{ "name": "a" }], <-
        };
        save({ name: "a" }); <-
        save(a, { name: "a" });
        const d = { name: "a" } as User; <-
        const e = { name: "a" } satisfies User; <-
        const g = (): User => ({ name: "a" }); <-
        c.watchers.push({ name: "a" }); <-
    """,
    "react": """
        const Card = (props: User) => <b />;
        const Badge: React.FC<User> = ({ name }) => <b />; <-
        const Pick = memo(({ onPick }: { onPick: (who: User) => void }) => <b />);
        const Shared = createContext<User | null>(null);
        const Input = forwardRef<HTMLElement, User>((props, ref) => <b />);
        const who = atom<User | null>(null);
        function Page() {
          useRef<User>().current = { name: "a" }; <-
          useAtom(who)[1]({ name: "a" }); <-
          useAtomValue(who).name; <-
          const [a, setA] = useState<User>();
          const { data } = useQuery({ queryFn: () => load() });
          a.name; <-
          data.name; <-
          useContext(Shared).name; <-
          useRef<User>().current.name; <-
          setA({ name: "a" }); <-
          return <>
            <Card name="a" /> <-
            <Input name="a" /> <-
            <input name="a" />
            <Pick onPick={(x) => x.name} /> <-
          </>;
        }
    """,
    "stores": """
        const useWho = create<User>()(persist((set, get) => ({
          name: "a", <-
          rename: () => set({ name: "b" }), <-
          greet: () => get().name, <-
        })));
        const useSelector: TypedUseSelectorHook<Order> = useLibrarySelector;
        useWho().name; <-
        useWho((x) => x.name); <-
        useWho.getState().name; <-
        useWho.setState({ name: "c" }); <-
        useSelector((x) => x.name);
        useSelector((x) => x.buyer).name; <-
    """,
    "classes and subtypes": """
        interface Admin extends User { level: number }
        type Guest = User & { until: Date };
        class Member implements User {
          name = "a"; <-
          constructor(private order: Order) {}
          greet(a: Admin, b: Guest) {
            this.name; <-
            this.order.name;
            this.order.buyer.name; <-
            a.name; <-
            b.name; <-
          }
        }
    """,
    "generics and guards": """
        interface Page<T> { all: T[] }
        function top<T>(xs: T[]): T {}
        function isUser(x: unknown): x is User {}
        function f(a: Page<User>, b: Page<Order>, c: unknown) {
          a.all[0].name; <-
          b.all[0].name;
          top(a.all).name; <-
          if (isUser(c)) c.name; <-
        }
    """,
    "comments and strings": """
        function f(user: User) {
          // user.name
          /* user.name */
          log("user.name", "name", `user.name`);
          log(`${user.name}`); <-
        }
    """,
    "names decide": """
        function f(user, order, props: any) {
          user.name; <-
          order.name;
          props.currentUser.name; <-
          props.users.map((x) => x.name); <-
        }
    """,
    "half edited": """
        function f(a: User) {
          a.name; <-
        }
        function g( {
    """,
}


@pytest.mark.parametrize("types", [TYPES, TYPES.replace("name: string", "", 1)], ids=["there", "field gone"])
@pytest.mark.parametrize("case", CASES)
def test_a_field_is_followed(case, types):
    found, marked = found_and_marked(
        {"types.ts": types, "use.tsx": f"        {HEAD}{CASES[case]}"}, "User.name", "types.ts"
    )
    assert found == marked


@pytest.mark.parametrize("types", [TYPES, "export {}", None], ids=["there", "type gone", "file gone"])
def test_imports_lead_to_the_defining_file(types):
    use = ";\nconst f = (a: {}) => a.name{}\n".format
    files = {
        "tsconfig.base.json": '{"compilerOptions": {"paths": {"@core/*": ["core/src/*"],}}, // why\n}',
        "web/tsconfig.json": '{"extends": "../tsconfig.base"}',
        "core/package.json": '{"name": "@acme/core", "main": "dist/index.js"}',
        "core/src/index.ts": "export * from './types.js';\nexport { User as Person } from './types';",
        "web/legacy.ts": "export interface User { name: string }",
        "web/a.ts": "import { User as U } from '../core/src/types'" + use("U", " <-"),
        "web/b.ts": "import * as all from '@core/types'" + use("all.User", " <-"),
        "web/c.ts": "import type { User } from '@acme/core'" + use("User", " <-"),
        "web/d.ts": "import { Person } from '../core/src'" + use("Person", " <-"),
        "web/e.ts": "import { User } from './legacy'" + use("User", ""),
        **({"core/src/types.ts": types} if types else {}),
    }
    found, marked = found_and_marked(files, "User.name", "core/src/types.ts")
    assert found == marked


def test_a_schema_gives_its_fields_to_the_inferred_type():
    files = {
        "a.ts": """
            export const Person = z.object({ name: z.string() });
            export type Person = z.infer<typeof Person>;
            const Team = z.object({ name: z.string(), lead: Person.optional(), all: z.array(Person) });
            const f = (a: Person) => a.name; <-
            Team.parse(x).name;
            Team.parse(x).lead.name; <-
            Team.parse(x).all[0].name; <-
        """
    }
    found, marked = found_and_marked(files, "Person.name", "a.ts")
    assert found == marked


def test_commonjs_classes_and_enums():
    files = {
        "a.js": "class Cart {\n  constructor() { this.total = 0 }\n}\nmodule.exports = { Cart };\n",
        "b.js": "const { Cart: C } = require('./a');\nnew C().total; <-\nnew Date().total;\n",
    }
    found, marked = found_and_marked(files, "Cart.total", "a.js")
    assert found == marked
    files = {"a.ts": "enum Role { Admin }\nenum Tier { Admin }\nRole.Admin; <-\nTier.Admin;\nlet a: Role.Admin; <-\n"}
    found, marked = found_and_marked(files, "Role.Admin", "a.ts")
    assert found == marked
