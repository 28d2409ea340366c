"""Where secrets are found in sentences and in answers. What `secret_rules` says about patterns holds here too."""

from hivemind_helper.store.redaction.secret_rules import API_KEY, PASSWORD, SECRET, TOKEN, Rule


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_PASSWORD_CJK = "密码 密碼 口令 パスワード 暗証番号 合言葉 비밀번호 비번 암호 패스워드"

_SECRET_CJK = "密钥 密鑰 秘钥 金鑰 令牌 トークン シークレット apiキー 토큰 시크릿"

_PASSWORD_ELSEWHERE = "contraseña contrasena senha passwort kennwort wachtwoord hasło haslo hasłem пароль паролем"

_PASSWORD_TRIGGERS = f"pass pw psw p/w {_PASSWORD_CJK} {_PASSWORD_ELSEWHERE}"

_ENGLISH_WORD = r"(?:pass(?:wo?r?d|[ -]?(?:phrase|code))|(?<![a-z])(?:pwd?|pswd?|pword|p/w))s?(?![a-z])"

_FOREIGN_VERB = r"(?:es|est|c['’]est|é|è|ist|lautet|это)"

FOREIGN_WORD = (
    rf"(?u:{_any_of(_PASSWORD_ELSEWHERE)}|mot de passe|\bmdp\b|palavra-passe|parola d['’]ordine"
    rf"|\bla (?:password|clave)\b|\bclave(?=:)|password(?=`? {_FOREIGN_VERB} ))"
)

_PASSWORD_WORD = rf"(?:{_ENGLISH_WORD}|{_any_of(_PASSWORD_CJK)}|{FOREIGN_WORD})"

_FOREIGN_TRIGGERS = f"{_PASSWORD_ELSEWHERE} pass mdp clave parola"

# These may be words, as a password may.
_DOOR_CODE = (
    r"(?:(?<![a-z])(?:(?:door|gate|alarm|unlock|lockbox|keypad|access|pin)[ _-]?code|wi-?fi key"
    r"|code(?= (?:for|to) the (?:\w{1,20}+ )?(?:door|gate|office|safe|alarm) is))(?![a-z])|\b(?-i:PIN)\b)"
)

_DOOR_TRIGGERS = "door gate alarm lock keypad access pin wifi wi-fi office safe"

_LABEL = (
    rf"(?:(?<!\bla ){_ENGLISH_WORD}(?!`? {_FOREIGN_VERB} )|{_DOOR_CODE}"
    r"|(?:secret|seed|recovery) (?:word|phrase)|(?:jwt|client|shared|webhook) secret)"
)

_LABEL_TRIGGERS = f"{_PASSWORD_TRIGGERS} {_DOOR_TRIGGERS} secret phrase"

# These are numbers. `pin: numpy` is about a version, and `OTP: Twilio` about a service.
_CODE_CJK = "验证码 驗證碼 门禁码 認証コード 確認コード ワンタイムコード 인증번호 핀번호"

_CODE_ELSEWHERE = f"{_CODE_CJK} geheimzahl türcode zugangscode digicode пин"

_CODE_WORD = (
    rf"(?:{_DOOR_CODE}|(?:(?<![a-z])|(?-i:(?=[A-Z][a-z])))(?:pin|t?otp)(?:[ _-]?(?:code|number))?(?![a-z])"
    r"|(?<![a-z])(?:verification|security|confirmation|recovery|backup|login|one-time|authenticator|[2m]fa|sms"
    r"|safe|lock|entry|key|pass)[ _-]?code|(?:safe|lock) combination"
    rf"|(?u:{_any_of(_CODE_ELSEWHERE)}(?:-код)?|код (?:доступа|подтверждения|от двери)"
    r"|código de (?:acceso|acesso|verifica\w{3,4})|code d['’]accès|codice di accesso|toegangscode|kod dostępu))"
)

_CODE_TRIGGERS = f"pin otp code wifi wi-fi combination código codice kod код {_CODE_ELSEWHERE}"

_NO_PASS = "tests checks all they should must will to first second third next last final each every one"

_PASS = (
    r"(?:パス(?=[は：])|pass(?![a-z])(?<![a-z]pass)"
    + "".join(rf"(?<!\b{word} pass)" for word in _NO_PASS.split())
    + ")"
)

_KEY_WORD = r"(?:api|access|secret|signing|private|encryption|licen[cs]e|master|admin|ssh|deploy) ?(?:key|키)"

_LOGIN_WORD = r"(?:\b(?:log|sign)[ -]?in|\bcreds|credentials?|账号|帐号|帳號)"

_USER = r"""[`*"']{0,2}+(?!(?:and|or|o|ou|y|e|et|und|oder) )(?P<user>[\w.@+-]{1,60}+)[`*"']{0,2}+"""

_USER_WORD = r"(?:\b(?:user(?: ?name)?|login|account|e-?mail|usuario|usuário|utilisateur|utente|benutzer)|логин)"

_IS_ELSEWHERE = r"(?:(?: [^\s,;:]{1,30}+){0,5}?(?: (?:es|est|é|è|ist|lautet|is|to|это|—)(?= |:) ?:?| ?:))? "

# The grammar between a word and its value: "password** (staging) for the worker is now: **".
_ASIDE = r"(?: ?[(（\[【][^()（）\[\]【】\n]{1,40}+[)）\]】]|, [^,\n]{1,30}+,)"

# A noun cannot open a qualifier: "the password field" is no password.
_OPENS_QUALIFIER = _any_of(
    "for of on to in at from that which we i you they used de del da do du di para pour per für von voor van dla от для"
)

_QUALIFIER = rf"(?: {_OPENS_QUALIFIER}(?: [^\s,;:]{{1,40}}+(?<![.?!。])){{1,10}}?)"

_VERB = rf"(?:is|was|are|remains|stays|becomes|{_FOREIGN_VERB})"

_ADVERB = _any_of(
    """[a-z]{3,12}ly now still just always also again already here there today yesterday right for(?=.now)
    either has have been will should got ahora agora ora [a-zé]{3,12}mente? maintenant jetzt aktuell nun nu teraz теперь
    сейчас"""
)

_FILLER = _any_of(
    rf"""{_ADVERB} be set (?:reset|change|defaults?)(?=.to) changed rotated updated back to as the(?=.following)
    following follows value something like (?:the.)?(?:same|default|usual)[a-z\s]{{0,20}}+[:,]"""
)

_SIGN = r"(?:[*_]{0,2} ?(?:[:：＝→]|=>?|-{1,2}>)| (?:[|–—]|--?)(?= ))"

_TOPIC_CJK = _any_of(
    "字段 长度 算法 规则 策略 格式 类型 强度 加密 哈希 接口 页面 错误 返回 时间 有效期 次数 存储 配置 "
    "ポリシー ハッシュ 形式 長さ 정책 길이 해시 형식"
)

_CJK_TEXT = rf"(?:(?!{_TOPIC_CJK})[^\x00-\x7f，。；、？！（“‘「『])"

_LINK_CJK = (
    rf"(?: |，(?=是|目前|现在))?{_CJK_TEXT}{{0,12}}?"
    rf"[是为為成はをが는은를]{_CJK_TEXT}{{0,4}}+(?: {_CJK_TEXT}{{1,4}}+)?{_SIGN}?"
)

_LINK = rf"(?:(?:(?:['’]s| {_VERB}| {_FILLER})(?=[\s:,])){{1,7}}+{_ASIDE}?{_SIGN}?|{_SIGN}|{_LINK_CJK})"

_MARKDOWN = r"(?:[*_]{1,2}(?=\s))?\s{0,4}+(?:```[a-z]{0,9}\n|(?<=\n)[-*>] )?+\*{0,2}+"

_HEADING = r"(?im:^(?:#{1,6} |\*\*)[\w ]{0,30}password[*:]{0,3}\r?\n)"

_CLAUSE_END = r"(?:[*`]{0,2} ?(?:$|[\r\n，。；、（]|[.,;!](?!\w)|です|입니다|for now\b))"

# Looking ahead lets a link that leads to no value give way to a later one.
_VALUE_AHEAD = rf"""(?=["'`“‘「『«]|[!-~]{{0,40}}?[\d!@#$%]|[\w-]{{1,80}}+{_CLAUSE_END}|[\w+/-]{{16}})"""

_IS = (
    rf"(?i:[*_`]{{0,2}}{_ASIDE}?(?P<qualifier>{_QUALIFIER}{_ASIDE}?)??(?P<link>{_LINK})(?<![a-z](?=\w)))"
    rf"{_MARKDOWN}{_VALUE_AHEAD}"
)

# Nothing marks a password in plain words but the grammar, so the link must state it outright: "is now", ":", "是".
_CHANGE = r"(?:(?:re)?set|changed?|rotated?|updated?|defaults?)"

_STATING_VERB = (
    rf"(?:(?: {_VERB}| be)?(?: {_ADVERB})? {_CHANGE}(?: back)? to|['’]s| {_VERB}| be)"
    rf"(?: {_ADVERB}| (?:the )?(?:same|default|usual|following)[a-z ]{{0,20}}+(?:,|(?=:))){{0,3}}(?=[\s:：])"
)

# On a line of its own, a value is alone. Anything else there is the next field or sentence.
_ON_ITS_OWN_LINE = r"\s{1,4}+(?:```[a-z]{0,9}\n|[-*>] )?+(?=\S{1,80}+(?<!:)[ \r]?(?:\n|$))"

_STATES = (
    rf"""(?ui:[*_`"]{{0,2}}{_ASIDE}?(?:{_QUALIFIER}{_ASIDE}?)??(?<!that)(?<!which)(?: {_ADVERB}){{0,4}}"""
    rf"(?:(?P<verb>{_STATING_VERB}{_ASIDE}?)(?:(?<!ly(?= -)){_SIGN})?|{_SIGN}|{_LINK_CJK}|{_CJK_TEXT}{{1,2}}+{_SIGN}))"
    rf"(?:[*_]{{1,2}}(?=\s))?(?:{_ON_ITS_OWN_LINE}|[ \t]{{0,8}}+)"
)

# The value itself: a number or a few words, up to the end of the clause or to a word that goes on with the sentence.
_LETTER = r"[A-Za-z\xc0-\u052f]"

_GOES_ON = _any_of(
    """and but or so for on in at to from until till unless if when while since because as with now then again too
    today there here everywhere by btw please pls thanks ok lol though which i we you all no do don works
    y pero para en por hasta e mas em até et mais pour sur dans ma per su und aber für auf bis im anmelden einloggen
    maar voor op ale dla na и но для на до whatever(?=.(?:you|we|i|they).)"""
)

_WORD = rf"(?!(?ui:{_GOES_ON})(?!{_LETTER}|[-_])){_LETTER}{{1,40}}+(?:[-_]{_LETTER}{{1,40}}+){{0,7}}+"

_NUMBER = r"(?:\d{3,4}+(?:[ -]\d{3,4}+){1,3}+|\d(?:[ -]\d){3,7}+|\d{4,12}+)#?+"

_OPENS = r"""(?:<(?:b|code|strong)>|(?!```)[*_`"'“‘「『«【]{0,3}+ ?)"""

_NEXT_FIELD = r"\w{1,20}+[:=]"

# What follows may make the word an attribute, a person or an amount: 密码是 foo 加密的, パスワードは Alice に聞いて.
_ATTRIBUTE_CJK = (
    rf"[^\x00-\x7f，。、]{{0,2}}(?:{_TOPIC_CJK}|的)"
    r"|[位桁文字个秒分年자에のを中里生提]|で(?!す)|に(?![変設し])|으?로 [^변바설]"
)

_ENDS = (
    r"""(?=[*_`"'”’」』»】]{0,3}+(?:(?<=`):|[.,;!?]{1,3}+(?![\w/(\[<])|[ \t]{0,8}+(?:$|[\r\n)}|…»]|<(?:/|br))"""
    rf"| (?:[(#–—/-]|(?ui:{_GOES_ON})(?!{_LETTER})|{_NEXT_FIELD})| ?(?!{_ATTRIBUTE_CJK})[^\x00-\u25ff]))"
)

_PLAIN = rf"{_OPENS}(?P<secret>{_NUMBER}|{_WORD}(?: (?!{_NEXT_FIELD}){_WORD}){{0,23}}+){_ENDS}"

_ONE_WORD_AHEAD = rf"(?={_OPENS}[\w-]{{1,80}}+(?! {_WORD}))"

_CODE = rf"{_OPENS}(?P<secret>{_NUMBER}|(?=[A-Z-]{{0,20}}+\d)[A-Z\d]{{4,12}}+(?:-[A-Z\d]{{4,6}}+){{0,5}}+){_ENDS}"

# Whose password it is. After one of these, even `pass` is a label, and no verb is needed.
_OWNER = r"(?<![a-z])(?:db|database|admin|root|wi-?fi|ssh|vpn|staging|prod|production|demo|guest|temp|sudo|new)"

_AFTER_USER = rf"(?:{_USER_WORD}[:=]?|\bas) ?{_USER}[,;]?\s{{1,4}}+(?:(?:and|y|e|et|und|/) |\()?"

_WITH = r"(?:with|using|con|com|avec|mit|met|z|с)"

_LOGS_IN = r"(?:\b(?:log|sign|ssh)(?:g?(?:ed|ing)|s)?[ -]?(?:in(?:to)?|on)|\bauthenticate)"

_LOGS_IN_ELSEWHERE = "sesión entra entre connect accedi meld inlog zaloguj войди войти зайди"

_LOGS_IN_TRIGGERS = f"log sign ssh authenticate {_LOGS_IN_ELSEWHERE}"

# "Log in to staging as admin with "
_LOGS_IN_AS = (
    rf"(?ui:(?:(?:{_LOGS_IN}|\b{_any_of(_LOGS_IN_ELSEWHERE)}[\w-]{{0,8}}+)(?: [^\s,;]{{1,60}}+){{0,4}}?"
    r" (?:as |como |come |jako |как |en tant qu(?:e |['’]))|\bals )"
    rf"(?:the |an? )?(?:user )?{_USER}(?: user| account)?(?: (?:on|at|to) \S{{1,60}}+)?,? {_WITH} )"
)

_BOTH_LABELS = (
    rf"(?ui:{_USER_WORD}(?: (?:and|y|e|et|und|и) | ?[/&:] ?)(?:{_PASSWORD_WORD}|pass)|[号號名户][/和]?密[码碼])"
)

_CREDENTIALS = rf"(?i:(?:[账帐帳](?={_BOTH_LABELS}))?{_BOTH_LABELS}|{_LOGIN_WORD}|(?:test|demo|admin) account)"

# What comes between those and the password: ": admin / ", " are admin and ".
_USER_FIRST = (
    rf"[*]{{0,2}}{_ASIDE}?{_QUALIFIER}??"
    r"(?:(?P<listed> are| with(?: user(?:name)?)?| using)| is| as|:\*{0,2}(?= )| ?[：是为=])"
    rf" ?{_USER}(?: / |[:/](?!/)| ?和 ?|(?(listed) and |(?!)))"
)

_LOGIN_TRIGGERS = f"log sign cred account 账号 帐号 帳號 {_PASSWORD_TRIGGERS}"

# "Use admin / ", with the verb after the password.
_USE_TO_LOG_IN = rf"(?i:\buse |用 ?){_USER} ?/ ?(?=\S{{3,64}}+ (?:to {_LOGS_IN}|登[录陆入])|[!-~]{{3,64}}+登[录陆入])"

RULES = (
    Rule(PASSWORD, _PASSWORD_TRIGGERS, f"(?i){_PASSWORD_WORD}", "spoken", _IS),
    Rule(PASSWORD, "pass パス", f"(?i){_PASS}", "hinted", _IS),
    Rule(
        PASSWORD,
        "pass",
        r"(?i)(?:changed|rotated|set|updated) (?:\w{1,20}+ ){0,3}password(?: \w{1,20}+){0,5}[,.;] (?:it|the new one)",
        "hinted",
        _IS,
    ),
    Rule(PASSWORD, "password", r"""(?P<link>the|with) password (?=["“'])""", "spoken"),
    Rule(
        PASSWORD,
        _PASSWORD_TRIGGERS,
        rf"(?i:{_PASSWORD_WORD}|\brequirepass|(?:[/,] ?|\b(?:db|admin|root|wifi|ssh) )pass\b)",
        "spoken",
        rf"{_ASIDE}?(?: |{_CJK_TEXT}{{0,6}}+(?<![!-~]) ?)(?=[!-~“‘「『])",
    ),
    Rule(PASSWORD, "password", _HEADING + _MARKDOWN, "hinted"),
    Rule(PASSWORD, _DOOR_TRIGGERS, f"(?i){_DOOR_CODE}", "hinted", _IS),
    Rule(PASSWORD, _CODE_TRIGGERS, f"(?i){_CODE_WORD}", "code", rf"""['码碼]?(?:{_STATES}| ?#?){_CODE}"""),
    # After the user's name.
    Rule(PASSWORD, _LOGIN_TRIGGERS, _CREDENTIALS, "spoken", _USER_FIRST),
    Rule(PASSWORD, _LOGIN_TRIGGERS, _CREDENTIALS, "plain", _USER_FIRST + _PLAIN),
    Rule(PASSWORD, _LOGS_IN_TRIGGERS, _LOGS_IN_AS, "hinted"),
    Rule(PASSWORD, _LOGS_IN_TRIGGERS, _LOGS_IN_AS, "plain", _PLAIN),
    Rule(PASSWORD, "log sign 登", _USE_TO_LOG_IN, "hinted"),
    Rule(PASSWORD, "log sign 登", _USE_TO_LOG_IN, "plain", _PLAIN),
    # With no user named, a word is the name of a provider.
    Rule(PASSWORD, "log sign", rf"(?i:{_LOGS_IN} (?:with|using) )(?={_OPENS}[A-Za-z]{{3,20}}+\d\d)", "hinted"),
    # Plain words, after a label and a link.
    Rule(
        PASSWORD,
        _LABEL_TRIGGERS,
        rf"(?i)(?:{_LABEL}|{_any_of(_PASSWORD_CJK)}"
        rf"|(?:{_OWNER}[ _]|{_AFTER_USER}|(?m:^)(?:[-*] )?(?!(?-i:PASS)))pass\b)",
        "plain",
        _STATES + _PLAIN,
    ),
    Rule(PASSWORD, _FOREIGN_TRIGGERS, f"(?i){FOREIGN_WORD}", "foreign", _STATES + _PLAIN),
    # With no link, one word counts if something else shows that a value follows.
    Rule(
        PASSWORD,
        _LABEL_TRIGGERS,
        rf"(?i)(?:(?:{_OWNER} |{_AFTER_USER}|\b(?:with|using|use) (?:the )?)(?:{_LABEL}|pass)(?<!words) "
        rf"|\b{_CHANGE} (?:\w{{1,20}}+ ){{0,3}}{_LABEL}{_QUALIFIER}?? to "
        rf"""|\bpassword (?=["“`])|{_any_of(_PASSWORD_CJK)} ?){_ONE_WORD_AHEAD}""",
        "plain",
        _PLAIN,
    ),
    Rule(
        PASSWORD,
        _FOREIGN_TRIGGERS,
        rf"(?ui:(?:\b{_WITH} (?:\w{{1,3}} )?|{_AFTER_USER}){FOREIGN_WORD} "
        r"|пароль(?: (?:от|для) \w{1,20}+)? (?=[a-z])|hasło(?: do \w{1,20}+)? to )",
        "foreign",
        _PLAIN,
    ),
    Rule(PASSWORD, "password", rf"{_HEADING}\s{{0,3}}+(?=\S{{1,80}}+(?m:\r?$))", "plain", _PLAIN),
    # Before the label: "use monkey as the password".
    Rule(
        PASSWORD,
        _LABEL_TRIGGERS,
        r"(?im:(?:^|[.,;:] |\b(?:use|try|enter|type) )(?=\S{3,64}+ (?:as|for|is) (?:the|our|my|your) "
        rf"(?:[\w-]{{1,20}}+ ){{0,2}}{_LABEL}(?:{_CLAUSE_END}| (?:for|on) )))",
        "plain",
        rf"{_OPENS}(?P<secret>{_NUMBER}|{_WORD})(?=[*_`'\"”]{{0,3}} )",
    ),
    Rule(
        PASSWORD,
        "password",
        r"(?<![!-~])(?P<secret>[!-~]{6,64}+) (?:as|for|is) (?:the|our|my|your|its) (?:[\w-]{1,20}+ ){0,3}password"
        + _CLAUSE_END
        + r"|\b(?:[Uu]se|with|[Tt]ry) (?=\S{6,64}+ (?:as|for) (?:\w{1,20} ){0,3}password\b)",
        "spoken",
    ),
    Rule(PASSWORD, _FOREIGN_TRIGGERS, rf"(?ui:{FOREIGN_WORD}){_IS_ELSEWHERE}", "spoken"),
    Rule(
        PASSWORD,
        _LOGIN_TRIGGERS,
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

# A link that states the value outright.
STATING = r"(?i)\b(?:is|was|are|remains|stays|the|with)\b|['’]s|[是为為は는은]"

# What is said after one of these is said of all passwords, of a feature, or in a question.
OTHER_SUBJECT = (
    r"(?i:(?<!both )(?<!all )passwords|(?:\b(?:of|for|about) (?:the )?|\b(?:an?|no|each|every) "
    r"|(?:forgot(?:ten)?|reset|change|update|show|hide|has|verify|validate|check|hash)[ _-]?)password"
    r"|(?:^|[.?\n] ?)(?:who|where|why|should|which|what do|how (?!to))[^.,:?\n]{0,80})$"
)

# After both labels, a value that another follows is the user's name.
AFTER_BOTH_LABELS = f"{_BOTH_LABELS}$"

ANOTHER_VALUE = r"""[`*"']{0,2}(?: and | / | ?和)"""

# An open call or record, in which a bare name is a variable or a type.
IN_CALL = r"\w\((?:[^()\n]|\([^()\n]*\))*$"

IN_RECORD = r"\{[^{}]*$"

# The head of a table's column of passwords, and what a cell below it may hold.
PASSWORD_COLUMN = rf"(?i)[\s*]*(?:\w+ )?(?:{_PASSWORD_WORD}|pin)[\s*]*"

CELL = r"""[ *`]*+(?P<secret>[^\s*`]{3,80}+)[ *`]*+"""

PASSWORD_NEARBY = rf"(?i:{_PASSWORD_WORD}|{_PASS}|{_LOGIN_WORD})"

# What follows one of these is something else than a secret.
OTHER_LABEL = (
    r"(?i:(?:user(?:name)?|name|(?<![a-z])id|(?-i:Id)|commit|branch|host|salt|hash|code|state|nonce|用户名?|账号)"
    r"""(?: is|是)?[ :：="'`*]{0,5})$"""
)

POINTER = r"(?i:\b(?:ask|ping|see|check|in|on|at|from|by|as|under|via) |[问找在见] ?)[`*]{0,2}$"

# The secrets that a question can name. Its words are in lower case, with spaces for `_` and `-`.
SUBJECTS = (
    (PASSWORD, rf"{_PASSWORD_WORD}|(?:{_OWNER} |\bthe |的 ?)pass\b|(?<!\bwe )(?<!\bto )(?<!\bi ){_CODE_WORD}"),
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
    r"|(?u:\b(?:dónde|quién|onde|quem|où|qui|dove|chi|wo|wer|waar|gdzie|kto|где|кто|кого)\b)|哪|谁|誰|怎么|是否|どこ|어디|누가"
)

ANSWER_WORD = (
    r"(?:(?<![!-~])[*(]{0,2}+|(?<=[a-z][,=]))"
    r"(?:(?!(?:vault|secrets?|kv|docs?|src|config)/)[a-z][a-z\d_.@+-]{1,30}+[:/](?!/))?+(?=[!-~“‘「『])"
)

_ANSWER_START = (
    r"(?ui:^\s{0,4}(?:(?:sure|yes|ok|it['’]?s|it|is|use|try|just|still|now|currently|probably|should be|i think|here"
    r"|that['’]s|the default|(?:user(?:name)?|login):? [\w.@-]{1,60}+(?=,)|es|é|è|c['’]est|ist|lautet|het|to|это)"
    r"[ ,:]{1,3}+|[就是用试]{1,3} ?){0,6}+(?:[\w.@-]{1,60}+ / |(?:admin|root)[:/])?+\*{0,2}+)"
)

WHOLE_ANSWER = (
    rf"""{_ANSWER_START}(?=(?:["“'「][^\n]{{1,80}}?["”'」]|`?[\w-]{{1,80}}+[`*]{{0,2}})"""
    r"(?:[.!。]?\s{0,4}$|[.,;] \w++[ '’]|[，（]| \(| [-–—] | ?(?:for now|です|입니다|就行)))"
)

# Three letters are more likely a name or an abbreviation.
PLAIN_ANSWER = rf"{_ANSWER_START}(?!{_LETTER}{{1,3}}+(?![-_ ]|{_LETTER})){_PLAIN}"
