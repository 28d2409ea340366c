"""The words that describe a password. Any other word that is given as a password is taken to be one.

A missing word costs a false alarm, which the writer is told of, and a word too many lets a password through. So leave
out what people pick as passwords: animals, food, names, colours, seasons, sports.
"""

import re


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Types and constants: never a secret, wherever they stand.
TYPES = _set_of(
    """str string text char varchar bytes bytea blob int integer number bool boolean any unknown object uuid hash jwt
    true false yes no on off null nil none undefined empty unset required optional hidden masked todo tbd bcrypt scrypt
    value example placeholder flag option"""
)

# One of these is enough to tell that a name in code, or a quoted text, is about a secret.
ABOUT_SECRETS = TYPES | _set_of(
    """a an the is are be not in of to and or for from with at by as per via if must should your my new old current
    same see ask use enter min max least length chars characters only plain plaintext cleartext raw input field form
    env environment var variable config settings args file vault keychain keyring bitwarden lastpass store manager
    password passwords passwd pass pwd pw passphrase secret secrets token key credential credentials auth user email
    reset change forgot confirm invalid incorrect wrong weak strong short long blank mismatch error policy login
    unicode garbage corrupt nonempty default random unique write read inherit include omit sensitive case time use
    passe contraseña passwort senha doppler infisical
    keepass dashlane unknown dunno sorry nobody nothing later soon done sent gone lost maybe thanks"""
)

_GRAMMAR = """
    about above across again against all almost along already also always am among another anymore anyone anything
    anyway anywhere apart around asap away back bar baz been behind being below between both can cannot could daily did
    ditto do does down each eight either else elsewhere enough etc even ever every everyone everything everywhere few
    first five fixme foo four had half has have he hence her here hers him his how however i idk indeed inside instead
    into it its itself just last less like many may me might mine monthly more most much neither never next nine non
    nope now nowhere often ok okay once one onto other otherwise our ours out outside over perhaps pretty quite rather
    second seven shall she six sixteen some someone something sometimes somewhere still such sure tba ten than that
    their theirs them then there therefore these they third this those three through thus today together tomorrow
    tonight too twelve twenty twice two under unlike up us very was we weekly well were what where which whichever who
    whom whose why will wip within without would yeah yearly yep yesterday yet you yours zero
"""

_QUALITIES = """
    absent active adequate alphabetic alphanumeric ambiguous anonymous arbitrary async atomic automatic aware awkward
    bad bare basic begun best better big binary blown bogus bound brief brittle broken brought buggy built came caught
    cheap chosen clean clear clunky common complete complex compliant confidential consistent constant convenient
    correct critical crucial custom cut dangerous dead decent dependent different difficult direct dirty distinct drawn
    due dumb dummy duplicate dynamic easier easy efficient empty entire ephemeral equal equivalent essential exact
    exempt explicit external extra fake false fast faster faulty final fine flaky forbidden forgotten found fragile free
    fresh frozen full general generic given global good got great handy hard harder harmless heavy held high higher huge
    identical idle illegal implicit important independent initial intact internal junk kept known large larger late
    latest lax left legacy legal lengthy live local longer loose low lower lowercase made main mandatory manual maximum
    meaningless meant minimum moot native necessary newer nice normal numeric obligatory obscure obsolete obvious odd
    offline older online opaque open ordinary original overdue overkill overridden overwritten partial passwordless
    permanent persistent personal pointless poor present previous primary prior private problematic prone proper public
    put quick readonly ready real recent redundant regular relevant remote resistant right risky robust rough run safe
    safer said secondary secure seen separate shorter shown silly similar simple simpler single slow slower small
    smaller solid special specific spent split stable stale standard static stolen strange strict stronger strongest
    stuck sufficient superfluous suspect symmetric synthetic taken temp temporary terrible thrown tiny told transient
    transparent tricky trivial typical ugly upper uppercase urgent useful useless usual vague valid verbatim void
    volatile weaker weakest weird went whole withheld worse worst worth writeonly written
"""

_VERBS = """
    accept access add adjust allow appear apply assert attach autocomplete autofill avoid become block break bring bump
    call cancel check choose cleanup click close come compare compute configure connect consist contact contain convert
    copy crash create decide decode decrypt define delete deny depend deploy derive describe detect differ disable
    display drop echo edit enable encode encrypt end enforce ensure exceed exist expand expect expire export expose fail
    fetch fill find finish fix follow force forget generate get give go guess handle happen help hide hold ignore
    implement import improve increase insert install invite keep know leak leave let limit lint list load lock log look
    lose make manage match mean meet merge migrate miss move need obtain own parse paste pend pick ping prefer prevent
    print prompt protect provide pull push receive recover reduce refactor refer refresh register reject release remain
    remember remind remove rename repeat replace request require resolve restore retry return retype reuse reveal revert
    review revoke rework rotate salt save say search seem select send set share show sign skip specify start stay stop
    strip submit supply support switch sync take talk tell test think toggle trim truncate try tweak unlock update
    upgrade validate vary verify wait want warn work
"""

_THINGS = """
    account action address algorithm answer api app area arg argument array attempt attribute backend backlog backup
    base bit blocker body bottleneck box branch browser buffer bug button byte cache callback captcha cause cert
    certificate challenge channel character chat checkbox checker cipher ciphertext citext class cli client clipboard
    code column command comment component concern console constraint container content context control cookies cost
    count cred criteria culprit cwd data database date day db decimal detail dev device dialog dict digest digit
    directory disk doc dotenv double element endpoint entropy entry enum event expiry factor failure fallback feature
    feedback fixture float flow folder format frontend function gate generator grant guide handler hasher header helper
    hex hint history hook host hour icon id identifier index info interface issue item job keyboard keyfile keystore
    label layer letter level library lifetime line link logic logout lookup mail map mask matter memory menu message
    meter method minute modal mode model module month name network nonce note notice nvarchar operator order output
    overview owner page pair param parameter part passcode passkey path pattern payload phone phrase pin place plan
    plugin point popup port problem process prod profile progress property protocol provider proxy purpose query
    question readme reason record recovery ref reference regex repo repository resource response result role route row
    rule runbook runtime scalar schema scheme scope score screen script section seed sequence server service session
    setup sheet side signin signup site size slice socket source space spec stage state status stdin step storage
    strategy strength struct stub stuff subject sudo suffix summary symbol system tab table tag target task team
    template terminal textbox thing thread ticket timeout timestamp tool tuple type typo ui union uri url usage username
    validator vec version view way web websocket week whitespace widget wiki window word workflow wrapper year
"""

# Where a password is kept, what hashes or checks it, and what else one logs in with.
_PRODUCTS = """
    aes amazon android ansible argon ascii authelia authentik aws azure biometric bitbucket chrome chromium clerk
    cognito confluence constr consul crypt curl cypress devise discord django docker enpass entra facebook faceid
    fingerprint firebase firefox gcp github gitlab gmail google gopass hashicorp helm heroku hmac html http https ios
    jenkins jira joi json keepassxc keeper kerberos keycloak kubernetes laravel ldap linkedin linux macos md microsoft
    netlify nordpass notion oauth oidc okta onepassword openid otp passbolt passlib playwright postman psql pydantic
    safari saml selenium sha slack sms sops ssh sso supabase teams telegram terraform toml totp touchid twilio twitter
    vaultwarden vercel webauthn wechat whatsapp yaml yescrypt yml yubikey yup zod zxcvbn
"""

# In Spanish, Portuguese, French, Italian, German, Dutch, Polish and Russian, those that no ending gives away.
_ELSEWHERE = """
    muy demasiado misma mismo otra corta larga débil fuerte segura insegura nueva vieja correcta incorrecta vacía igual
    secreta única nula texto cadena ninguna nadie aquí buena mala fácil
    muito mesma outra curta longa fraca forte nova antiga correta incorreta vazia não nenhuma boa
    trop très même court faible fort nouveau ancien bon mauvais faux vide requis transmis défini choisi fourni inconnu
    perdu chaîne texte aucun ici sûr haché chiffré stocké hashé
    troppo molto stessa corta lunga debole sicura nuova vecchia corretta vuota richiesta stringa uguale nessuna
    nicht kein keine keins sehr kurz lang schwach stark sicher unsicher neu alt falsch korrekt leer geheim gleich gut
    pflicht pflichtfeld bekannt unbekannt dasselbe anders weg hier noch nein klartext zeichenkette
    niet geen kort zwak sterk nieuw oud fout juist onjuist leeg hetzelfde goed tekst
    nie zbyt krótkie długie słabe silne nowe stare puste złe dobre samo brak
    не нет слишком тот пуст нужен верен неверен строка текст здесь скрыт
"""

_KNOWN = ABOUT_SECRETS | _set_of(_GRAMMAR + _QUALITIES + _VERBS + _THINGS + _PRODUCTS + _ELSEWHERE)

# Endings that few passwords have. `-ing`, `-ly`, `-al` and `-ant` are not among them: darling, butterfly, elephant.
_ENDING = (
    r"(?:..[^e]ed|...[ai]ble|...[ts]ive|...(?:[ai]tion|ction|ption|[rn]sion|ission|ment|ility|xity|ial|ical|ional)s?"
    r"|(?:ed|ing|al|[ae]nt|ive|ous|ate|ful|ari|[ai]b|less)ly|[iy][sz]ing|ating)$"
)

# Participles and adjectives, as they agree with the word for a password.
_ENDING_ELSEWHERE = (
    r"...(?:[aií]d[ao]|[oóaá]ri[ao]|[aiu]ta|[aáií]vel|bile|ente|[ií]ca|iva|al|ale|ée?|[oa]ire|ique|if"
    r"|lich|ig|isch|bar|iert|elt|ert|lijk|baar|eerd|[aeonwłt]ne|owe|ęte"
    r"|[ыои]й|[аяеё]н|ится|ется)$"
    r"|^(?:un|on|ab|an|aus|ein|op|in|zurück)?(?:ge|ver|be|er)...+(?:t|d|en)$"
)

_PREFIXES = ("", "un", "in", "im", "ir", "non", "re", "pre", "mis", "auto")

# An ending, and what the word ends in without it.
_INFLECTIONS = (
    *((ending, "") for ending in ("", "s", "es", "ed", "ing", "ly")),
    *((ending, "e") for ending in ("ed", "ing")),
    *((ending, "y") for ending in ("ies", "ily")),
    *((f"{letter}ing", "") for letter in "gpt"),
)


def describes(word: str, in_english: bool = True) -> bool:
    """Whether a word in lower case is one that is said about passwords, in any of its forms."""
    stems = (
        word.removeprefix(prefix).removesuffix(ending) + stem_ending
        for prefix in _PREFIXES
        for ending, stem_ending in _INFLECTIONS
        if word.endswith(ending)
    )
    # A short stem is found in too many other words: `wing` is not a form of `we`.
    if word in _KNOWN or any(len(stem) >= 3 and stem in _KNOWN for stem in stems):
        return True
    return re.search(_ENDING if in_english else f"{_ENDING}|{_ENDING_ELSEWHERE}", word) is not None
