"""What a call gives and takes. For a function that is not in the project, its name says what libraries mean by it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from hivemind_helper.languages.infer.following import declared_member, inferred, item, iterated, keys, parameter, result
from hivemind_helper.languages.infer.source import SourceFile
from hivemind_helper.languages.infer.types import (
    PLAIN,
    Box,
    Function,
    Guess,
    Many,
    Named,
    Options,
    Shape,
    Signature,
    Subset,
    TupleOf,
    Type,
    bind,
    is_known,
    only,
    union,
)
from hivemind_helper.languages.syntax import child_text, text_of


def _named(words: str) -> frozenset[str]:
    return frozenset(words.split())


_FUNCTIONS = _named("arrow_function function_expression lambda func_literal")

# By what a library's function of that name gives: its subject's type, a list of its items, one of them, or the result
# of its callback. A wrapper's argument has the type that is expected of the whole call.
_SAME = _named(
    "filter slice splice sort toSorted reverse toReversed concat copy deepcopy clone cloneDeep structuredClone freeze "
    "resolve catch finally memo forwardRef observer useCallback debounce throttle bind replace partial append make "
    "new sortBy orderBy uniq uniqBy compact reactive useContext createContext Depends closing enter_context "
    "object strictObject optional nullable nullish strict passthrough refine superRefine describe default openapi "
    "createSelectSchema createInsertSchema parse parseAsync pick omit required model_copy model_dump useShallow "
    "toRefs storeToRefs unref toValue toRaw readonly $state $derived $bindable enableRLS"
)

_LISTS = _named("list tuple set frozenset sorted reversed iter from Set deque chain islice array flat")

_ONE = _named("find findLast at pop popleft shift get next min max minBy maxBy setdefault choice first last")

_CALLS_BACK = _named("then useMemo lazy dynamic defineAsyncComponent")

_WRAPPERS = _named("useCallback memo freeze resolve persist devtools immer subscribeWithSelector useShallow")

_MERGES = _named("assign extend merge and or")

_FINDS = re.compile(
    r"(find|get_or_|get_object|select|first|one|scalar|fetch|where|filter|order|group|model_validate|parse_|from_orm)"
    r"\w*|(create|update|upsert|delete|count|insert)(Many|One|AndReturn)*|all|get|exclude|limit|offset|options|unique"
    r"|join|exec|execute|query|values|set|returning|from|safeParse|aggregate|save|last"
)

_PRISMA_CLAUSES = _named("where select columns orderBy omit include update data cursor _count _sum _max _min _avg")
_TRANSPARENT = _named(
    "Optional Annotated Final ClassVar Required NotRequired ReadOnly InitVar Type type Awaitable Mapped Unpack "
    "ContextManager AbstractContextManager Promise PromiseLike Awaited Readonly NonNullable PropsWithChildren "
    "InstanceType infer input output TypeOf InferSelectModel InferInsertModel Context"
)
_SEQUENCES = _named(
    "list List set Set frozenset FrozenSet Sequence MutableSequence Iterable Iterator Collection Generator deque Deque "
    "AsyncIterable AsyncIterator AsyncGenerator AbstractSet Array ReadonlyArray ReadonlySet IterableIterator Seq"
)
_MAPS = _named("dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict Record Map ReadonlyMap WeakMap")


class Call(NamedTuple):
    source: SourceFile
    node: Node
    callee: Type
    arguments: list[Node]
    types: Sequence[Type] = ()  # as in `useState<User>()`

    def argument(self, position: int) -> Type:
        return self.source.values(self.arguments[position : position + 1])

    @property
    def is_curried(self) -> bool:
        """As the second in `create<State>()(…)`."""
        return child_text(self.node, "function").endswith("()")

    def subject(self, function: Guess) -> Type:
        """What a library's function works on: `users` in both `users.filter(f)` and `filter(f, users)`."""
        callbacks_last = sorted(self.arguments, key=lambda each: each.type in _FUNCTIONS)
        return function.owner or self.source.values(callbacks_last[:1])


def returned(call: Call) -> Type:
    found = [result(only(Signature, call.callee))]
    for atom in call.callee:
        if isinstance(atom, Function):
            given = result((atom,))
            found.append(bind(given, _bindings(atom, call)) if _is_generic(given) else given)
        elif isinstance(atom, Guess):
            found.append(_library_result(atom, call))
        elif isinstance(atom, Box):  # A store's hook: it gives its state, or what a selector takes from that.
            found.append((atom,) if call.is_curried else result(call.argument(0)) if call.arguments else atom.content)
    return union(found)


def _is_generic(type_: Type) -> bool:
    return any(not isinstance(atom, Named | Guess) for atom in type_)


def _bindings(function: Function, call: Call) -> dict[str, Type]:
    names = function.source.generics(function.node)
    if call.types or not names:
        return dict(zip(names, call.types, strict=False))
    bindings: dict[str, Type] = {}
    for position in range(len(call.arguments)):
        for name, type_ in inferred(parameter((function,), position), call.argument(position)):
            bindings.setdefault(name, type_)
    return bindings


def _library_result(function: Guess, call: Call) -> Type:
    name = function.name
    if name in ("useState", "useAtom", "useAtomValue", "useSetAtom"):
        state = call.types[0] if call.types else result(call.argument(0)) or unboxed(call.argument(0))
        change = (Signature(((*state, Signature((state,), state)),)),)
        return state if name == "useAtomValue" else change if name == "useSetAtom" else (TupleOf((state, change)),)
    if name == "forwardRef" and call.types:
        return (Signature((union(call.types[1:2]),)),)
    if call.types:
        return call.types[0] if name in _SAME or name in _CALLS_BACK else (Box(call.types[0]),)
    if name == "getState" and function.owner:
        return unboxed(function.owner)
    if name in ("useRef", "ref", "shallowRef", "atom", "writable", "readable"):
        return (Box(call.argument(0)),)
    if name == "computed" or (name == "by" and child_text(call.node, "function") == "$derived.by"):
        return (Box(result(call.argument(0))),)
    if name == "withDefaults":
        return call.argument(0)
    if name in ("useQuery", "useSuspenseQuery", "useInfiniteQuery", "queryOptions"):
        return (Box(result(declared_member(call.argument(0), "queryFn")) or call.argument(0)),)
    if name == "useMutation":
        change = (Signature((parameter(declared_member(call.argument(0), "mutationFn"), 0),)),)
        return (Options({"mutate": change, "mutateAsync": change}),)
    if name.endswith(("Table", "table", "TableCreator", "withRLS")) and len(call.arguments) > 1:
        return result(call.argument(1)) or call.argument(1)  # Drizzle's columns, which a callback may give
    return (
        _model_result(function, call)
        or _collection_result(function, call)
        or _query_result(function, call)
        or (Guess(name),)
    )


def _collection_result(function: Guess, call: Call) -> Type:
    name = function.name
    if name in _CALLS_BACK:
        return result(call.argument(0))
    if name in ("map", "flatMap"):
        each = result(call.argument(0))
        return (Many(item(each) or each if name == "flatMap" else each),)
    if name == "reduce":
        return call.argument(1)
    if name == "zip":
        return (Many((TupleOf(tuple(iterated(call.source.value(each)) for each in call.arguments)),)),)
    if name in _MERGES:
        return union([function.owner, call.source.values(call.arguments)])
    if name in _SAME or (name in ("all", "union") and not function.owner):
        return call.subject(function)
    if name not in _LISTS and name not in _ONE and name not in ("values", "keys", "items", "entries", "enumerate"):
        return ()
    subject = call.subject(function)
    if only(Box, subject) and function.owner:
        return ()
    if name in ("items", "entries", "enumerate"):
        pair = (PLAIN, iterated(subject)) if name == "enumerate" else (keys(subject) or PLAIN, item(subject))
        return (Many((TupleOf(pair),)),)
    if name in _ONE:
        return item(subject)
    if name == "array":
        return (Many(subject),)
    each = (keys(subject) or PLAIN) if name == "keys" else item(subject) if name == "values" else iterated(subject)
    return (Many(item(each) or each if name == "flat" else each),) if each else ()


def _model_result(function: Guess, call: Call) -> Type:
    """As in `session.get(User, 1)` and `select(User)`."""
    is_collection = any(isinstance(atom, Many | TupleOf) for atom in function.owner)
    given = call.argument(0) if _FINDS.fullmatch(function.name) and not is_collection else ()
    is_model = given and isinstance(given[0], Named) and given[0].name == text_of(call.arguments[0]).rpartition(".")[2]
    return (Box(given),) if is_model and not item(given) else ()


def _query_result(function: Guess, call: Call) -> Type:
    """`User.objects.first()`, `session.exec(select(User))` and `prisma.user.findMany()` are all about users."""
    if not _FINDS.fullmatch(function.name):
        return ()
    if boxes := only(Box, function.owner) or only(Box, call.argument(0)):
        return boxes
    return (Box(function.owner), Guess(function.name)) if function.owner else ()


def wanted(call: Call, position: int, keyword: str = "") -> Type:
    """The type that it asks of one argument."""
    found: list[Type] = []
    for atom in call.callee:
        if isinstance(atom, Guess):
            found.append(_library_parameter(atom, call, position))
            continue
        if isinstance(atom, Box):
            found.append(_store_maker(atom.content) if call.is_curried else (Signature((atom.content,)),))
        asked = parameter((atom,), position, keyword)
        is_callback = any(isinstance(each, Function | Signature) for each in asked)
        if isinstance(atom, Function) and (call.types or is_callback):
            plain = call if call.types else call._replace(arguments=call.arguments[:position])
            asked = bind(asked, _bindings(atom, plain))
        found.append(asked)
    return union(found)


def _library_parameter(function: Guess, call: Call, position: int) -> Type:
    name = function.name
    if call.types and not function.owner:
        given = call.types[0]
        if name == "forwardRef":
            return (Signature((union(call.types[1:2]),)),)
        if name in ("create", "createStore"):
            return _store_maker(given)
        if name in ("useState", "useRef", "ref", "createContext", "atom", "useMemo", "useCallback", "memo", "reactive"):
            return (*given, Signature((given,), given))
        return (Options({"defaultValues": some_of(given)}),)
    if name in _WRAPPERS and not function.owner and position == 0:
        return call.source.expected(call.node)
    if name == "useMemo":
        return (Signature((), call.source.expected(call.node)),)
    subject = call.subject(function)
    if name == "setState":
        return parameter(_setter(unboxed(subject)), 0)
    if name == "then":
        return (Signature((subject,)),)
    each = item(subject)
    if name == "reduce":
        total = call.types[0] if call.types else call.argument(1) if position == 0 else ()
        return (Signature((total, each), total),) if position == 0 else total
    if name in ("map", "flatMap"):
        return (Signature((each,), call.types[0] if call.types else item(call.source.expected(call.node))),)
    callback = Signature((each, each if "sort" in name.lower() else ()))
    if any(isinstance(atom, Many) and is_known(atom.content) for atom in subject):
        adds = name in ("push", "unshift", "append", "add", "set", "insert", "splice", "concat")
        return (callback, *each) if adds else (callback,)
    return (callback, *_query_parameter(function))


def _query_parameter(function: Guess) -> Type:
    if not _FINDS.fullmatch(function.name):
        return ()
    model = unboxed(function.owner)
    if function.name == "values":
        return (*model, Many(model))
    some = some_of(model)
    clauses = dict.fromkeys(_PRISMA_CLAUSES, (*some, Many(some)))
    clauses["data" if function.name.startswith("create") else "create"] = (*model, Many(model))
    for name in ("where", "orderBy", "extras"):  # Drizzle hands the table to a callback.
        clauses[name] = (*clauses.get(name, ()), Signature((model,)))
    is_model = any(isinstance(atom, Named | Shape | Box) for atom in function.owner)
    return (Options(clauses), *some) if is_model else (Options(clauses),)


def unboxed(type_: Type) -> Type:
    return union(atom.content if isinstance(atom, Box) else (atom,) for atom in type_)


def some_of(type_: Type) -> Type:
    return (Subset(type_, optional=True),) if type_ else ()


def queried(callee: Type) -> Type:
    """The model whose fields are this call's keywords, as in `User.objects.filter(email=…)`."""
    models = (atom.owner for atom in callee if isinstance(atom, Guess) and _FINDS.fullmatch(atom.name))
    return tuple(atom for model in models for atom in model if not isinstance(atom, Guess))


def generic(name: str, arguments: Sequence[Type]) -> Type | None:
    """What a standard generic type means. None if it is not one."""
    one, last = (arguments[0], arguments[-1]) if arguments else ((), ())
    if name in _TRANSPARENT:
        return one
    if name in ("Union", "Exclude", "Extract"):
        return union(arguments) if name == "Union" else one
    if name in _SEQUENCES:
        return (Many(one),)
    if name in _MAPS:
        return (Many(last, one),)
    if name in ("Partial", "DeepPartial"):
        return some_of(one)
    if name in ("FC", "FunctionComponent", "ComponentType", "NextPage", "SubmitHandler", "Dispatch"):
        return (Signature((one,)),)
    if name == "SetStateAction":
        return (*one, Signature((one,), one))
    if name in ("Component", "PureComponent"):
        return (Options({"props": one, "state": union(arguments[1:2]), "setState": _setter(union(arguments[1:2]))}),)
    if name == "ReturnType":
        return result(one)
    if name == "Parameters":
        return (TupleOf(tuple(parameter(one, position) for position in range(4))),)
    if name.startswith("ComponentProps"):
        return parameter(one, 0)
    return None


def _store_maker(state: Type) -> Type:
    """Zustand's `(set, get) => state`."""
    return (Signature((_setter(state), (Signature((), state),)), state),)


def _setter(state: Type) -> Type:
    some = some_of(state)
    return (Signature(((*some, Signature((state,), some)),)),)
