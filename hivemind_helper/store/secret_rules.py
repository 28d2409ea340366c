"""Where secrets are found, and the words that tell a description from a secret.

Patterns stay strings until a trigger is seen, as compiling them all would slow every command down. To stay linear, a
repeat that something later can fail must be bounded, or be unable to run over another start of the same pattern.
"""

from typing import Literal, NamedTuple

# What a candidate must look like to be removed:
#   shape    the pattern is proof enough
#   literal  only a secret belongs here, so anything but a placeholder
#   random   made by a machine
#   spoken   unlike the words that could go on with a sentence
#   named    it depends on the group `name`, the variable that the value is assigned to
#   hinted   the word before it has other meanings too, so a likely password or a random value
#   nearby   like nothing but a password, with a word for one not far away
# And in an answer, the more plainly the question asks for a secret:
#   evident  like nothing but a password
#   mixed    letters with digits or symbols, and no name of something else
#   alone    even a word or a number, as the answer says nothing else
Test = Literal["shape", "literal", "random", "spoken", "named", "hinted", "nearby", "evident", "mixed", "alone"]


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


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_PASSWORD_CJK = "密码 密碼 口令 パスワード 暗証番号 비밀번호 비번 암호 패스워드"
_SECRET_CJK = "密钥 密鑰 秘钥 金鑰 令牌 トークン シークレット apiキー 토큰 시크릿"
_PASSWORD_ELSEWHERE = "contraseña senha passwort kennwort wachtwoord hasło пароль"
_PASSWORD_TRIGGERS = f"pass pw psw p/w {_PASSWORD_CJK} {_PASSWORD_ELSEWHERE}"
_PASSWORD_WORD = (
    r"(?:(?:pass(?:wo?r?d| ?phrase|code)|(?<![a-z])(?:pwd?|pswd?|pword|p/w))s?(?![a-z])|mot de passe"
    rf"|{_any_of(_PASSWORD_CJK)}|(?u:{_any_of(_PASSWORD_ELSEWHERE)}))"
)
_NO_PASS = "tests checks all they should must will to first second third next last final each every one"
_PASS = (
    r"(?:パス(?=[は：])|pass(?![a-z])(?<![a-z]pass)"
    + "".join(rf"(?<!\b{word} pass)" for word in _NO_PASS.split())
    + ")"
)
_KEY_WORD = r"(?:api|access|secret|signing|private|encryption|licen[cs]e|master|admin|ssh|deploy) ?(?:key|키)"
_LOGIN_WORD = r"(?:\b(?:log|sign)[ -]?in|\bcreds|credentials?|账号|帐号|帳號)"
_IS_ELSEWHERE = r"(?:(?: [^\s,;:]{1,30}+){0,5}?(?: (?:es|est|é|è|ist|lautet|is|to|это|—)(?= |:) ?:?| ?:))? "

# The grammar between a word and its value: "password** (staging) for the worker is now: **".
_ASIDE = r"(?: ?[(（\[【][^()（）\[\]【】\n]{1,40}+[)）\]】]|, [^,\n]{1,30}+,)"
# A noun cannot open a qualifier: "the password field" is no password.
_OPENS_QUALIFIER = _any_of(
    "for of on to in at from that which we i you they used de del da do du di für von voor от для"
)
_QUALIFIER = rf"(?: {_OPENS_QUALIFIER}(?: [^\s,;:]{{1,40}}+(?<![.?!。])){{1,10}}?)"
_VERB = r"(?:is|was|are|remains|stays|becomes|es|est|é|è|ist|lautet|это)"
_FILLER = _any_of(
    """[a-z]{3,12}ly now still just always also again already here there today yesterday right for(?=.now)
    has have been will should be got set (?:reset|change|defaults?)(?=.to) changed rotated updated back to as
    the(?=.following) following follows value something like (?:the.)?(?:same|default|usual)[a-z\\s]{0,20}+[:,]
    ahora agora ora [a-zé]{3,12}mente? maintenant jetzt aktuell nun nu teraz теперь сейчас"""
)
_SIGN = r"(?:[*_]{0,2} ?(?:[:：＝→]|=>?|-{1,2}>)| (?:[|–—]|--?)(?= ))"
_TOPIC_CJK = _any_of(
    "字段 长度 算法 规则 策略 格式 类型 强度 加密 哈希 接口 页面 错误 返回 时间 有效期 次数 存储 "
    "ポリシー ハッシュ 形式 長さ 정책 길이 해시 형식"
)
_CJK_TEXT = rf"(?:(?!{_TOPIC_CJK})[^\x00-\x7f，。；、？！（“‘「『])"
_LINK = (
    rf"(?:(?:(?:['’]s| {_VERB}| {_FILLER})(?=[\s:,])){{1,7}}+{_ASIDE}?{_SIGN}?|{_SIGN}"
    rf"|(?: |，(?=是|目前|现在))?{_CJK_TEXT}{{0,12}}?"
    rf"[是为為成はをが는은를]{_CJK_TEXT}{{0,4}}+(?: {_CJK_TEXT}{{1,4}}+)?{_SIGN}?)"
)
_MARKDOWN = r"(?:[*_]{1,2}(?=\s))?\s{0,4}+(?:```[a-z]{0,9}\n|(?<=\n)[-*>] )?+\*{0,2}+"
CLAUSE_END = r"(?:[*`]{0,2} ?(?:$|[\r\n，。；、（]|[.,;!](?!\w)|です|입니다|for now\b))"
# Looking ahead lets a link that leads to no value give way to a later one.
_VALUE_AHEAD = rf"""(?=["'`“‘「『«]|[!-~]{{0,40}}?[\d!@#$%]|[\w-]{{1,80}}+{CLAUSE_END}|[\w+/-]{{16}})"""
_IS = (
    rf"(?i:[*_`]{{0,2}}{_ASIDE}?(?P<qualifier>{_QUALIFIER}{_ASIDE}?)??(?P<link>{_LINK})(?<![a-z](?=\w)))"
    rf"{_MARKDOWN}{_VALUE_AHEAD}"
)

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
    Rule(PASSWORD, _PASSWORD_TRIGGERS, f"(?i){_PASSWORD_WORD}", "spoken", _IS),
    Rule(PASSWORD, "pass パス", f"(?i){_PASS}", "hinted", _IS),
    Rule(
        PASSWORD,
        "pass",
        r"(?i)(?:changed|rotated|set|updated) (?:\w{1,20}+ ){0,3}password(?: \w{1,20}+){0,5}[,.;] (?:it|the new one)",
        "hinted",
        _IS,
    ),
    Rule(PASSWORD, "pin", r"\bPIN(?: code)?(?: is(?: now)?|:| ?[是为：]) ?(?P<secret>\d{4,8})\b(?![ -]?(?:digit|位))"),
    Rule(PASSWORD, "password", r"""(?P<link>the|with) password (?=["“'])""", "spoken"),
    Rule(
        PASSWORD,
        _PASSWORD_TRIGGERS,
        rf"(?i:{_PASSWORD_WORD}|\brequirepass|(?:[/,] ?|\b(?:db|admin|root|wifi|ssh) )pass\b)",
        "spoken",
        rf"{_ASIDE}?(?: |{_CJK_TEXT}{{0,6}}+(?<![!-~]) ?)(?=[!-~“‘「『])",
    ),
    Rule(PASSWORD, "password", r"(?im:^(?:#{1,6} |\*\*)[\w ]{0,30}password[*:]{0,3}\r?\n)" + _MARKDOWN, "hinted"),
    # After the user's name.
    Rule(
        PASSWORD,
        f"log sign cred 账号 帐号 帳號 {_PASSWORD_TRIGGERS}",
        rf"(?i:(?:{_LOGIN_WORD}|(?:user(?:name)?|email)(?: and | ?[/&] ?)pass(?:word)?|[号名]/?密码))",
        "spoken",
        rf"{_ASIDE}?{_QUALIFIER}??(?: are [\w.@+-]{{1,60}}+ and "
        r"|(?: is| are| with| as|:(?= )| ?[：是为]) ?[\w.@+-]{1,60}+(?: / |[:/](?!/)))",
    ),
    Rule(
        PASSWORD,
        "password",
        r"(?<![!-~])(?P<secret>[!-~]{6,64}+) (?:as|for|is) (?:the|our|my|your|its) (?:[\w-]{1,20}+ ){0,3}password"
        + CLAUSE_END
        + r"|\b(?:[Uu]se|with|[Tt]ry) (?=\S{6,64}+ (?:as|for) (?:\w{1,20} ){0,3}password\b)",
        "spoken",
    ),
    Rule(
        PASSWORD,
        _PASSWORD_ELSEWHERE + " passe password",
        rf"(?ui:{_any_of(_PASSWORD_ELSEWHERE)}|mot de passe|la password){_IS_ELSEWHERE}",
        "spoken",
    ),
    Rule(
        PASSWORD,
        f"log sign cred 账号 帐号 帳號 {_PASSWORD_TRIGGERS}",
        r"(?<![\w.@$#%&+\\-])(?<![\w/]/(?=\w{12}))(?=[\w!@#$%^&*]{0,23}\d)"
        r"(?P<secret>[A-Za-z0-9][\w!@#$%^&*]{5,23}+(?<!\*)|[A-Za-z0-9][\w!@#$%^&]{5,23}+(?=\*))(?![\w(=/+]|[.:-]\w)",
        "nearby",
    ),
    Rule(SECRET, f"secret key 키 {_SECRET_CJK}", f"(?i)secret|{_KEY_WORD}|密钥|秘钥", "hinted", _IS),
    Rule(SECRET, f"token {_SECRET_CJK}", f"(?i)token|{_any_of(_SECRET_CJK)}", "evident", _IS),
    Rule(SECRET, f"token {_SECRET_CJK}", f"(?i)token|{_any_of(_SECRET_CJK)}", "random", _IS),
    Rule(
        SECRET,
        f"token secret key {_SECRET_CJK}",
        rf"(?i:(?:token|secret|{_KEY_WORD}) |{_any_of(_SECRET_CJK)})",
        "random",
        r"[^\x00-\x7f]{0,6}+ ?",
    ),
)

# A link that states the value outright, in a language whose adjectives can be told from passwords.
STATING = r"(?i)\b(?:is|was|are|remains|stays|the|with)\b|['’]s|[是为為は는은]"
# What is said here is not said of one password.
OTHER_SUBJECT = r"(?i:passwords|\b(?:of|for) (?:the |an? )?password)$"
PASSWORD_NEARBY = rf"(?i:{_PASSWORD_WORD}|{_PASS}|{_LOGIN_WORD})"
# What follows one of these is something else than a secret.
OTHER_LABEL = (
    r"(?i:(?:user(?:name)?|name|(?<![a-z])id|(?-i:Id)|commit|branch|host|salt|hash|code|state|nonce|用户名?|账号)"
    r"""(?: is|是)?[ :：="'`*]{0,5})$"""
)
POINTER = r"(?i:\b(?:ask|ping|see|check|in|on|at|from|by|as|under|via) |[问找在见] ?)[`*]{0,2}$"

# The secrets that a question can name. Its words are in lower case, with spaces for `_` and `-`.
SUBJECTS = (
    (PASSWORD, rf"{_PASSWORD_WORD}|(?:\b(?:db|admin|root|wifi|the) |的 ?)pass\b|\bthe pin\b"),
    (API_KEY, _KEY_WORD),
    (SECRET, rf"\bsecrets?\b|{_any_of(_SECRET_CJK)}"),
    (TOKEN, r"\btoken\b"),
)
VAGUE_SUBJECT = rf"{_LOGIN_WORD}|\bkey\b|登录"
# Another noun after the subject would make it an attribute, as in "token format".
SUBJECT_ENDS = (
    rf"""[`*"']*(?:$|[^\w ]| [^\w]| (?:{_OPENS_QUALIFIER}|{_VERB}|{_FILLER}"""
    r"|what|which|who|where|can|could|do|does|did|please|so|and|or|with|value|anyone|someone)\b)"
)
QUALIFIER = rf" {_OPENS_QUALIFIER} [^.?:\n]*"
# A question with one of these is about secrets, and asks for none.
TOPIC = (
    r"\b(?:polic|hash|length|long|format|type|kind|rule|algorithm|librar|expir|name|field|header|column|variable|limit"
    rf"|minimum|maximum|many|often|why|valid|encrypt(?!ion key)|cache|primary|foreign|public|sort|partition)"
    f"|{_TOPIC_CJK}"
)
# The answer to one of these is likely a place, a person or a yes.
INDIRECT = (
    r"\b(?:where|who|when|how|whether|should(?! (?:i|we) use)|(?:do|must) (?:we|i) (?:need|require))\b"
    r"|哪|谁|誰|怎么|是否|どこ|어디|누가"
)
ANSWER_WORD = (
    r"(?:(?<![!-~])[*(]{0,2}+|(?<=[a-z][,=]))"
    r"(?:(?!(?:vault|secrets?|kv|docs?|src|config)/)[a-z][a-z\d_.@+-]{1,30}+[:/](?!/))?+(?=[!-~“‘「『])"
)
WHOLE_ANSWER = (
    r"(?i:^\s{0,4}(?:(?:sure|yes|ok|it['’]?s|it|is|use|try|just|still|now|currently|probably|should be|i think|here"
    r"|that['’]s|the default|(?:user(?:name)?|login):? [\w.@-]{1,60}+(?=,))[ ,:]{1,3}+|[就是用试]{1,3} ?){0,6}+"
    r"(?:[\w.@-]{1,60}+ / )?\*{0,2}+)"
    r"""(?=(?:["“'「][^\n]{1,80}?["”'」]|`?[\w-]{1,80}+[`*]{0,2})"""
    r"(?:[.!。]?\s{0,4}$|[.,;] \w++[ '’]|[，（]| \(| [-–—] | ?(?:for now|です|입니다|就行)))"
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
    r"|(?:ed|x)25519|1password|[2m]fa|[ik]\d\d?[ns]|e2e|\b[uif](?:8|16|32|64|128)\b|\b(?:s3|ec2)\b|v\d\d?"
    r"|\b\d{1,4}(?:-\d{1,4})?[+-]?(?:chars?|characters?|bytes?|bits?|digits?|days?|min|ms|[smhd]|[ap]m)\b"
    r"|\d{4}-\d\d-\d\d)(?-i:(?![a-z\d]))"
)
# A ticket, a commit, a version, an address or a time.
IDENTIFIER = (
    r"(?:[A-Z]{2,10}-\d+(?:\.\d+)*|(?i:pr|issue|bug|gh|[\w-]+/[\w-]+)#\d+|(?=.*\d[a-f])[0-9a-f]{7,12}"
    r"|[\w-]*[@-]?\d+(?:\.[\dx]+)+|[\w.-]+:\d{2,5}[ap]?m?)$"
)
# Passwords that people pick, as they are or with digits after them.
FAVOURITES = r"(?i:admin|root|postgres|mysql|redis|guest|test|demo|qwerty|letmein|welcome|toor|minioadmin)"

# Types and constants: never a secret, wherever they stand.
TYPES = frozenset(
    """str string text char varchar bytes bytea blob int integer number bool boolean any unknown object uuid hash jwt
    true false yes no on off null nil none undefined empty unset required optional hidden masked todo tbd bcrypt scrypt
    value example placeholder flag option""".split()  # noqa: SIM905
)

# A value with one of these among its words describes a secret, or names where it is kept.
DESCRIPTIVE = TYPES | frozenset(
    """a an the is are be not in of to and or for from with at by as per via if must should your my new old current
    same see ask use enter min max least length chars characters only plain plaintext cleartext raw input field form
    env environment var variable config settings args file vault keychain keyring bitwarden lastpass store manager
    password passwords passwd pass pwd pw passphrase secret secrets token key credential credentials auth user email
    reset change forgot confirm invalid incorrect wrong weak strong short long blank mismatch error policy login
    unicode garbage corrupt nonempty default random unique write read inherit include omit sensitive case time use
    passe contraseña passwort senha doppler infisical
    keepass dashlane unknown dunno sorry nobody nothing later soon done sent gone lost maybe thanks
    """.split()  # noqa: SIM905
)

# Plain words that could describe a password mostly end like this; `swordfish` does not.
DESCRIBING_ENDINGS = r"(?:ed|ing|[ai]ble|ive|al|[ea]nt|[oa]ry|ous|ful|less|ly|ic|ion|ure|ect|[aei]te|en|where|side)$"
