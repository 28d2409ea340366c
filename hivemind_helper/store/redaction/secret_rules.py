"""Where secrets are found by their shape, or by their place in a command, a header or code.

Patterns stay strings until a trigger is seen, as compiling them all would slow every command down. To stay linear, a
repeat that something later can fail must be bounded, or be unable to run over another start of the same pattern.
"""

from typing import Literal, NamedTuple

# What a candidate must look like to be removed:
#   shape    the pattern is proof enough
#   literal  only a secret belongs here, so anything but a placeholder
#   random   made by a machine
#   spoken   letters with digits or symbols, or in quotes
#   plain    words or a number, so anything but a description
#   foreign  the same in a language other than English
#   code     a number, or like a password
#   named    it depends on the group `name`, the variable that the value is assigned to
#   hinted   the word before it has other meanings too, so a likely password or a random value
#   nearby   like nothing but a password, with a word for one not far away
# And in an answer, the more plainly the question asks for a secret:
#   evident  like nothing but a password
#   mixed    letters with digits or symbols, and no name of something else
#   alone    even a short one, or one in quotes, as the answer says nothing else
Test = Literal[
    "shape", "literal", "random", "spoken", "plain", "foreign", "code", "named", "hinted", "nearby",
    "evident", "mixed", "alone",
]  # fmt: skip


class Rule(NamedTuple):
    """The candidate is the group `secret`. Without one, it is the match for a shape, and else the value after it."""

    kind: str
    triggers: str  # Lower case, space-separated. The rule runs only if the text holds one of them.
    pattern: str
    test: Test = "shape"
    then: str = ""  # What must follow the match. Rules that share it compile it once.


PASSWORD, SECRET, TOKEN, API_KEY = "a password", "a secret", "a token", "an API key"

# The start of a word, which in JSON or a URL may follow an escape.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"

_QUOTE = r"""\\?["'`]"""

_NAME = r"(?<![\w-])(?P<name>[\w-]++)"

_NAME_TRIGGERS = "pass pw secret token key credential auth"

_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"

# Between the lines of a key: line breaks, real or escaped, and the marks of a diff, a quotation or a string.
_KEY_GAP = r"""(?:\\++[nr]?|[\s"',>#*]|[+-](?![-\w]{2})|-(?=\w))*+"""

_KEY_HEADER = r"\+?(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+"

_KEY_LINE = r"[A-Za-z0-9+/=]"


def _argument_of(command: str) -> str:
    return rf"\b(?P<command>{command})(?= )(?:(?! (?P=command) )[^\n|;]|(?<=\\)\n){{0,300}}?\s"


RULES = (
    Rule(
        "a private key",
        "private",
        rf"-{{4,5}} ?BEGIN{_KEY_LABEL}(?:{_KEY_GAP}{_KEY_HEADER}){{0,4}}+(?:{_KEY_GAP}{_KEY_LINE}{{16,}}+)++"
        rf"(?:(?:{_KEY_GAP}{_KEY_LINE}++){{0,3}}{_KEY_GAP}-{{4,6}} ?END{_KEY_LABEL}"
        rf"|(?:\r?\n|\\n)[ \t]*+{_KEY_LINE}++(?=[\r\n\\\"']|\.\.\.|…|$))?",
    ),
    # A key whose beginning was cut off. The second branch steps over lines that lead to no END.
    Rule(
        "a private key",
        "private",
        rf"(?P<secret>(?:{_KEY_LINE}{{40,}}+{_KEY_GAP})++(?:{_KEY_LINE}++{_KEY_GAP}){{0,2}}-{{4,6}} ?END{_KEY_LABEL})"
        rf"|(?:{_KEY_LINE}{{40,}}+{_KEY_GAP})++|{_KEY_LINE}++",
    ),
    Rule("a private key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
    Rule("a private key", "private-lines", r"Private-Lines: \d{1,3}\s{1,2}(?P<secret>(?:\s?[\w+/=]{4,}+(?!-))++)"),
    Rule("a JWT", "eyj", r"(?P<secret>eyJ[\w-]{8,}+\.{1,2}[\w-]{3,}+(?:\.[\w-]++)*+)|eyJ[\w-]++"),
    Rule("an Anthropic key", "sk-ant-", r"sk-ant-[\w-]{20,}"),
    Rule("an OpenAI key", "sk-", _START + r"sk-(?:(?:proj|svcacct|admin)-[\w-]{32,}|(?:proj-)?[A-Za-z0-9]{20}[\w-]*)"),
    Rule("an OpenRouter key", "sk-or-", r"sk-or-v1-\w{32,}"),
    Rule("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{20}\w*"),
    Rule("a GitHub token", "github_pat_", r"github_pat_[A-Za-z0-9]{20}\w*"),
    Rule(
        "a GitLab token",
        "glpat- gldt- glrt- glptt- glcbt- gloas- glft- glagent-",
        r"gl(?:pat|dt|rt|ptt|cbt|oas|ft|agent)-[\w-]{20,}+(?:\.\w++)*+",
    ),
    Rule("an AWS key", "akia asia abia acca", _START + r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    Rule(
        "an AWS key",
        "akia asia aws",
        r"(?:A[KS]IA[A-Z0-9]{16}|(?i:aws[ _-]?secret))(?s:.{0,60}?)"
        r"(?<![\w+/])(?P<secret>[A-Za-z0-9+/]{40})(?![\w+/])",
    ),
    Rule("a Google key", "aiza gocspx- ya29. 1//0", r"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|(?:ya29\.|\b1//0)[\w.-]{25,}\w"),
    Rule("a Stripe key", "k_live_ k_test_ whsec_", _START + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9+/=]{16,}"),
    Rule("a Slack token", "xox xapp-", r"(?:xox[a-z](?:\.xox[a-z])?|xapp)-\d[\w-]{10,}"),
    Rule("a Slack webhook", "hooks.slack.com", r"hooks\.slack\.com/[a-z]{1,20}/(?P<secret>[\w/]{24,})"),
    Rule(
        "a Discord webhook", "/webhooks/", r"discord(?:app)?\.com/api(?:/v\d\d?)?/webhooks/(?P<secret>\d+/[\w-]{20,})"
    ),
    Rule("a Telegram token", ":aa", r"(?<!\d)\d{8,12}:AA[\w-]{30,}"),
    Rule("an npm token", "npm_", r"npm_[A-Za-z0-9]{30,}"),
    Rule("a PyPI token", "pypi-", r"pypi-Ag[\w-]{30,}"),
    Rule("a Hugging Face token", "hf_", _START + r"hf_[A-Za-z0-9]{30,}"),
    Rule("a SendGrid key", "sg.", r"SG\.[\w-]{16,40}+\.[\w-]{30,}"),
    Rule("a Twilio key", "sk", r"\bSK[0-9a-f]{32}\b"),
    Rule("a Mailgun key", "key-", r"(?<![\w-])key-[0-9a-f]{32}\b"),
    Rule("an Azure key", "accountkey= accesskey=", r"(?:Account|SharedAccess)Key=(?P<secret>[A-Za-z0-9+/]{20,}=*)"),
    Rule("a Docker token", "dckr_", r"dckr_[po]at_[\w-]{20,}"),
    Rule("a DigitalOcean token", "_v1_", r"do[por]_v1_[0-9a-f]{40,}"),
    Rule("a Shopify token", "shpat_ shpca_ shppa_ shpss_", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"),
    Rule("a Supabase key", "sbp_ sb_secret_", r"sbp_[0-9a-f]{40,}|sb_secret_[\w-]{20,}"),
    Rule("a Vault token", "hvs. hvb.", r"\bhv[sb]\.[A-Za-z0-9][\w-]{23,}"),
    Rule("an Atlassian token", "atatt", r"ATATT3[\w=-]{30,}"),
    Rule("a Sentry token", "sntry", r"sntry[su]_[\w+/=]{30,}"),
    Rule("a Grafana token", "glsa_ glc_", r"\bgl(?:sa|c)_[A-Za-z0-9+/]{30}[\w+/=]*"),
    Rule("a Databricks token", "dapi", r"\bdapi[0-9a-f]{32,}"),
    # Groq, xAI, Perplexity, Replicate, Linear, Notion, Netlify, Pulumi, RubyGems, Doppler, Postman and others.
    Rule(
        API_KEY,
        "gsk_ xai- pplx- r8_ lin_api_ ntn_ secret_ nfp_ pul- rubygems_ dp. pmak- nvapi- figd_ lsv2_ tskey-",
        _START + r"(?P<secret>(?:gsk_|xai-|pplx-|r8_|lin_api_|ntn_|secret_|nfp_|pul-"
        r"|rubygems_|dp\.[sp]t\.(?:\w{1,20}\.)?|PMAK-|nvapi-|figd_|lsv2_|tskey-)[\w-]{32,})",
        "random",
    ),
    # The password runs to the last @ that is not in a path. Digits and then a path are a port.
    Rule(
        "a password in a URL",
        "://",
        r"""://(?!git@)[^\s:/?#"'\[]*+:(?!\d++[/?,"'])(?P<secret>(?:(?!://)[^\s"`@])*+"""
        r"""(?:@(?!localhost|[\w-]++[.:][\w.:-]*+[/?,'])(?:(?!://)[^\s"`@])*+(?=@))*+)@""",
        "literal",
    ),
    Rule("a password in a URL", "@tcp(", r"\w:(?P<secret>[^\s:]{1,100})@tcp\(", "literal"),
    Rule("a token in a URL", "://", r"://(?P<secret>[\w-]{16,}+)(?::|:x-oauth-basic)?@", "random"),
    Rule(
        "a token in a URL",
        "key= sig= signature= code= jwt= session= sid=",
        r"(?i:[?&;](?:key|sig|(?:x-amz-|x-goog-)?signature|code|jwt|session|sid)=)(?P<secret>[\w%+/=.~-]{16,})",
        "random",
    ),
    Rule(
        "a credential in a header",
        "authorization",
        rf"(?i:authorization(?:{_QUOTE})?\]? ?[:=,] *+(?:{_QUOTE})?(?:(?:bearer|token|bot|api-?key|key|ssws) ++)?)",
        "random",
    ),
    Rule("a credential in a header", "basic", r"(?i:authorization.{1,8}basic) ++(?P<secret>[\w+/]{8,}+=*)", "spoken"),
    Rule("a credential in a header", "bearer", r"\b[Bb]earer ++(?P<secret>[\w.~+/|-]{11,}[\w+/]=*)", "random"),
    # From the first long value on, so that `sid=<id>; HttpOnly` stays whole.
    Rule(
        "a cookie",
        "cookie",
        rf"(?i:cookie(?:{_QUOTE})?[: ] ?|cookie\"\] = )(?:{_QUOTE})?(?:[\w.-]{{1,60}}+=[^\s;]{{0,11}}+; ?){{0,20}}+"
        r"[\w.-]{1,60}+=(?P<secret>[\w%+/=.:|~-]{12,}+"
        r"(?:; ?(?!(?i:path|domain|expires|max-age|samesite)=)[\w.-]++=[\w%+/=.:|~-]++)*+)",
        "literal",
    ),
    Rule(
        PASSWORD,
        "curl",
        _argument_of("curl") + r"""(?:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =])"""
        r"""(?P<quote>["'])?[^\s:]{0,100}+:(?P<secret>(?(quote)[^\n"']++|[^\s"'`]++))""",
        "literal",
    ),
    Rule(PASSWORD, "mysql mariadb", _argument_of("(?:mysql|mariadb)(?:-?dump|admin)?") + r"-p(?!\d++:)", "literal"),
    Rule(
        PASSWORD,
        "sshpass login mongo",
        _argument_of("sshpass|(?:docker|podman|az) login|mongosh|mongodump") + "-p ?",
        "literal",
    ),
    Rule(PASSWORD, "sqlcmd", _argument_of("sqlcmd") + "-P ?", "literal"),
    Rule(PASSWORD, "-stdin", r"\becho (?:-n )?(?=\S{1,200}+ ?\|[^\n|]{0,200}--password-stdin)", "literal"),
    Rule(
        PASSWORD, "auth login", r"""(?:\bauth ?= ?|BasicAuth|\.login)\(["'][^"'\n]{1,60}+["'], ?(?=["'])""", "literal"
    ),
    Rule(SECRET, "jwt.", r"""\bjwt\.(?:sign|verify|encode|decode)\((?:\w++|\{[^{}]{0,200}+\}), ?(?=["'])""", "literal"),
    Rule(PASSWORD, "redis-cli", _argument_of("redis-cli") + "-a ", "literal"),
    Rule(
        PASSWORD,
        "identified password",
        r"(?:(?i:identified (?:with \w{1,40} )?by)|PASSWORD|with password) (?=')",
        "literal",
    ),
    Rule(PASSWORD, "pass:", r"-pass(?:in|out)? pass:", "literal"),
    # The kind follows from the name.
    Rule(
        SECRET,
        _NAME_TRIGGERS,
        rf"{_NAME}(?:{_QUOTE}\]?|\*\*)?(?:: ?[\w.&\[\]| ]{{1,40}}(?== ?[\"']))?[ \t]*+"
        r"(?P<sign>:=|=>|\?=|:-|={1,3}|:(?:\*\*)?(?: [|>]-?\r?\n)?)[ \t]*+(?:Secret(?:Str)?\((?=[\"']))?",
        "named",
    ),
    Rule(SECRET, "--", r"(?<![\w-])(?P<name>--[\w-]++) ++(?!-)", "named"),
    # A default, a setter, an XML element, and a name and value given as a pair.
    Rule(
        SECRET,
        _NAME_TRIGGERS,
        rf"{_NAME}(?:[\"']?[)\]]? ?(?:\|\||\?\?|\bor) ?(?=[\"'])"
        r"|[\"'], ?(?:default=)?(?=[\"'][^\"'\n]{1,200}+[\"']\))"
        r"|\((?=[\"'])|>(?=[^\s<]{1,200}+</)|[\"']?,?\s++[+-]?\s*+[\"']?[Vv]alue[\"']?(?P<sign>[:=]) ?)",
        "named",
    ),
    Rule(SECRET, "_pass _secret _token _key", r"(?<![\w-])(?P<name>[A-Za-z0-9]++_\w++) (?:is |\| |--body )?", "named"),
)

# How a name ends, in snake case, and what it then holds. The first match counts.
SECRET_NAMES = (
    (PASSWORD, r"password|passwd|passphrase|passcode|(?<![a-z])(?:pass|pwd?)|(?:db|pg|ssh|require)pass"),
    (SECRET, r"secret(?:_?key)?(?:_base)?"),
    (
        API_KEY,
        r"(?:api|access|private|signing|encryption|master|license|auth|app|admin|service|role"
        r"|subscription|client|account|session|hmac|aes|jwt)_?keys?(?:_data)?",
    ),
    (TOKEN, r"token|credentials?|(?<![a-z])auth"),
)

NAME_SUFFIX = r"(?:_?\d{1,3}|_(?:value|prod|production|staging|dev|test|live|old|new|b64|base64|hex|confirmation))?"

# Any other `*_KEY` with a random value is a secret, but for these.
HARMLESS_KEYS = (
    r"(?:cache|primary|foreign|public|pub|publishable|idempotency|partition|sort|object|row|lock|site|gpg)_key"
)

# Words with digits that belong to the trade, not to a password. Each is a whole word, or a whole hump of camel case:
# `admin123` holds no `min123`.
TERMS = (
    r"(?-i:(?<![A-Za-z])(?<!\d(?=[a-z]))|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]))"
    r"(?:(?:argon2|pbkdf2|sha-?(?:[123]|224|256|384|512)|md[45]|blake[23]|base(?:32|58|62|64)|b64|utf-?(?:8|16|32)"
    r"|oauth[12]|auth0|x\.?509|[bs]crypt\d\d?|x?chacha20|poly1305)(?-i:[a-z]*+)|utf8mb4"
    r"|sm[234]|fido2|(?:pkcs|rfc|iso)[-#]?\d{1,5}|(?:uuid|ip)v?[1-7]"
    r"|(?:aes|rsa|[ehpr]s|bytes|(?:n?var)?char|string|u?int|float|min|max|len|(?:min|max)len(?:gth)?)"
    r"(?:[-=:]\d{1,4}|\d\d?|100|128|192|25[56]|384|512|1024|2048|3072|4096)"
    r"|(?:ed|x)25519|(?:office|microsoft|[om])365|(?:windows|iphone|ios|android)\d\d?"
    r"|1password|[2m]fa|[ik]\d\d?[ns]|e2e|\b[uif](?:8|16|32|64|128)\b|\b(?:s3|ec2)\b|v\d\d?"
    r"|\b\d{1,4}(?:-\d{1,4})?[+-]?(?:chars?|characters?|bytes?|bits?|digits?|days?|min|ms|[smhd]|[ap]m)\b"
    r"|\d{4}-\d\d-\d\d)(?-i:(?![a-z\d]))"
)

# A ticket, a commit, a version, an address or a time.
IDENTIFIER = (
    r"(?:[A-Z]{2,10}-\d+(?:\.\d+)*|(?i:pr|issue|bug|gh|[\w-]+/[\w-]+)#\d+|(?=.*\d[a-f])[0-9a-f]{7,12}"
    r"|[\w-]*[@-]?\d+(?:\.[\dx]+)+|[\w.-]+:\d{2,5}[ap]?m?)$"
)

# Passwords that people pick, as they are or with digits after them. Most are names of accounts too.
FAVOURITES = r"(?i:admin|root|postgres|mysql|redis|guest|test(?:ing)?|demo|qwerty|letmein|welcome|toor|minioadmin)"
