"""Secrets are put together at run time, so that the repository holds nothing shaped like one."""

import base64
import random
import string
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hivemind_helper.store.redaction import RULES, redact

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def noise(length, alphabet=ALNUM, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def armour(edge, label="RSA"):
    return f"-----{edge} {label} PRIVATE KEY{' BLOCK' if label == 'PGP' else ''}-----"


KEY_LINES = [noise(64, ALNUM + "+/", seed) for seed in range(4)] + [noise(10) + "=="]
AWS_ID, AWS_SECRET = "AKIA" + noise(16, string.ascii_uppercase), noise(40, ALNUM + "/+")
RANDOM, UUID = noise(32), "3f2b8c1e-9d4a-4e7b-a1c5-0f6d2e8b7a93"

TOKENS = [
    ("an Anthropic key", "sk-ant-" + "api03-" + noise(93, ALNUM + "-_")),
    ("an Anthropic key", "sk-ant-" + "oat01-" + noise(95, ALNUM + "-_")),
    ("an OpenAI key", "sk-" + noise(48)),
    ("an OpenAI key", "sk-" + "proj-" + noise(120, ALNUM + "-_")),
    ("an OpenRouter key", "sk-or-" + "v1-" + noise(64, HEX)),
    *(("a GitHub token", f"gh{letter}_" + noise(36)) for letter in "pousr"),
    ("a GitHub token", "github_pat_" + noise(22) + "_" + noise(59)),
    ("a GitLab token", "glpat-" + noise(20)),
    ("an AWS key", AWS_ID),
    ("a Google key", "AIza" + noise(35)),
    ("a Google key", "GOCSPX-" + noise(28)),
    ("a Google key", "ya29." + noise(90)),
    ("a Stripe key", "sk_live_" + noise(24)),
    ("a Stripe key", "whsec_" + noise(32)),
    ("a Slack token", "xoxb-" + "123456789012-" + noise(24)),
    ("a Telegram token", "123456789:" + "AA" + noise(33)),
    ("an npm token", "npm_" + noise(36)),
    ("a PyPI token", "pypi-" + "AgEI" + noise(80)),
    ("a Hugging Face token", "hf_" + noise(34)),
    ("a SendGrid key", "SG." + noise(22) + "." + noise(43)),
    ("a Twilio key", "SK" + noise(32, HEX)),
    ("a Mailgun key", "key-" + noise(32, HEX)),
    ("a Docker token", "dckr_pat_" + noise(27)),
    ("a DigitalOcean token", "dop_v1_" + noise(64, HEX)),
    ("a Shopify token", "shpat_" + noise(32, HEX)),
    ("a Supabase key", "sbp_" + noise(40, HEX)),
    ("a Vault token", "hvs." + noise(90)),
    ("an Atlassian token", "ATATT3" + noise(150)),
    ("a Sentry token", "sntrys_" + noise(90)),
    ("a Grafana token", "glsa_" + noise(32) + "_" + noise(8, HEX)),
    ("a Databricks token", "dapi" + noise(32, HEX)),
    ("an API key", "gsk_" + noise(52)),
    ("an API key", "lin_api_" + noise(40)),
    ("a private key", "AGE-SECRET-KEY-" + "1" + noise(58, string.ascii_uppercase)),
    ("a JWT", "eyJ" + noise(33) + ".eyJ" + noise(60) + "." + noise(43)),
]


def each(secret, *templates):
    return [(template, secret) for template in templates]


# § stands for the secret.
MUST_REMOVE = [
    *each(
        "Tr0ub4dor&3x",
        "DB_PASSWORD=§",
        "export PGPASSWORD='§' && psql",
        "db:\n  password: §\n  port: 5432",
        '{"user": "app", "password": "§"}',
        '{\\"password\\": \\"§\\"}',
        'password = "§"',
        'password: str = "§"',
        'config["password"] = "§"',
        "'password' => '§',",
        'dbPassword := "§"',
        "spring.datasource.password=§",
        "Server=db;User Id=sa;Password=§;Encrypt=true",
        "<password>§</password>",
        "- name: DB_PASSWORD\n  value: §",
        'os.getenv("DB_PASSWORD", "§")',
        "process.env.DB_PASSWORD || '§'",
        "${DB_PASSWORD:-§}",
        'user.setPassword("§")',
        'password = SecretStr("§")',
        "ENV DB_PASSWORD §",
        "**Password:** §",
        "psql --password §",
        "deploy --db-password=§ --yes",
        "curl -s -u admin:§ https://example.com",
        "mysql -u root -p§ shop",
        "sshpass -p '§' ssh box",
        "docker login -u ci -p § example.com",
        "redis-cli -h cache -a § ping",
        "CREATE USER app IDENTIFIED BY '§';",
        "ALTER ROLE app WITH PASSWORD '§';",
        "app:§@tcp(db:3306)/shop",
        "sqlcmd -S db -U sa -P '§'",
        "echo '§' | docker login -u bob --password-stdin",
        "requests.get(url, auth=('admin', '§'))",
        "jwt.sign(payload, '§')",
        "password = '''§'''",
        "| DB_PASSWORD | § |",
        "user deploy, pass §",
        "the password is §",
        "The password for the staging database is §.",
        "I changed the admin password to `§`",
        "the password was reset to § yesterday",
        "log in as admin with password §",
        "use § as the password",
        "creds: admin / §",
        "数据库密码是§，别外传",
        "测试环境的密码：§",
        "密码改成了 §",
        "パスワードは§です",
        "비밀번호는 §입니다",
        "la contraseña de la base es §",
        "le mot de passe est §",
        "Das Passwort lautet §",
        "a senha é §",
        "Пароль от базы: §",
    ),
    *each(
        "swordfish",
        "DB_PASSWORD=§",
        "  POSTGRES_PASSWORD: §",
        'password="§"',
        "the wifi password is §",
        'the password is "§" for now',
        "redis://:§@cache:6379",
        "JWT_SECRET=§",
        'test users have the password "§"',
    ),
    *each("correct horse battery staple", 'passphrase = "§"', "the password is '§'"),
    *each("summer.in.paris", "DB_PASSWORD=§"),
    *each("83920174", "the password is §", "password: §", "密码是§"),
    *(
        ("postgres://app:§@db/x", password)
        for password in ["p@ssw0rd@home", "a/b#c?d:e!f9", "p%40ssw0rd", "s3@cr/et!x"]
    ),
    *each(
        RANDOM,
        "API_KEY=§",
        "MAPS_KEY=§",
        "SECRET_KEY_BASE=§",
        "GITHUB_TOKEN_2=§",
        "client_secret: §",
        "accessToken: '§'",
        "//example.com/:_authToken=§",
        "https://§@example.com/repo.git",
        "https://example.com/v1?access_token=§&page=2",
        "https://example.com/blob?sv=2024&sig=§",
        "Authorization: Bearer §",
        "Authorization: Token §",
        'headers = {"Authorization": "§"}',
        "curl -H 'X-Api-Key: §'",
        "Cookie: theme=dark; sid=§; lang=en",
        "Set-Cookie: session=§; HttpOnly",
        'gh secret set DEPLOY_TOKEN --body "§"',
        "vault login --token §",
        "the API key for staging is §",
        "密钥是§",
        "https://hooks.slack.com/services/T0123/B0456/§",
        "https://discord.com/api/webhooks/1234567890/§",
    ),
    *each(noise(32, HEX), "TWILIO_AUTH_TOKEN=§", "the token is §"),
    *each(UUID, "HEROKU_API_KEY=§"),
    *each(AWS_SECRET, "aws_secret_access_key = §", "aws configure set aws_secret_access_key §", AWS_ID + ",§"),
    *each(noise(86, ALNUM + "+/") + "==", "AccountName=shop;AccountKey=§;EndpointSuffix=example.com"),
    *each(base64.b64encode(b"admin:hunter2").decode(), "Authorization: Basic §", '{"auth": "§"}'),
    *each(noise(5000), "token=§", 'secret: "§"'),
    *each("\n".join(KEY_LINES), armour("BEGIN") + "\n§", "§\n" + armour("END"), "Private-Lines: 5\n§\nPrivate-MAC: 0"),
    *each("\n".join(KEY_LINES), armour("BEGIN", "PGP") + "\nVersion: 2\n\n§\n=AbCd\n" + armour("END", "PGP")),
    *(
        (armour("BEGIN") + gap + "§" + gap + armour("END"), gap.join(KEY_LINES))
        for gap in ["\n", "\r\n", "\\n", "\\\\n", " ", "\n+", "\n-", "\n    ", "\n> ", '\\n" +\n  "']
    ),
]

MUST_KEEP = [
    *r"""
password: string
password?: string;
{email:string,password:string}
accessToken: AccessTokenResponse
apiKey: ApiKeyCredential
token: OAuth2Token
secret: Uint8Array
password: Argon2Hash
password: z.string().min(8)
password: SecretStr
password: String!
Send the password to user@example.com
password: Optional[str] = None
password: varchar(255)
password: bcrypt(12)
password: required, min 8 chars
password: hashed
token: Promise<string | null>
{"token": "string"}
{"password": "at least 8 characters"}
{"password": "Password is required"}
{"password": "密码不能为空"}
API_KEY=<your key>
API_KEY=your-api-key-here
ANTHROPIC_API_KEY=sk-ant-...
DB_PASSWORD=
DB_PASSWORD=********
DB_PASSWORD=$DB_PASSWORD
DB_PASSWORD_FILE=/run/secrets/db1
PRIVATE_KEY=./keys/id_ed25519
token=${TOKEN}
token: ${{ secrets.GITHUB_TOKEN }}
password: "{{ db_password }}"
TOKEN=$(gh auth token)
secret = os.environ["X"]
password = request.form["password"]
password = user1.password
Settings(DB_PASSWORD=args.password)
connect(user=user, password=password)
token = await getAccessToken()
fields = ("password", "email")
secret: db-credentials
Authorization: Bearer <jwt>
Authorization: Bearer ACCESS_TOKEN
Authorization: Basic base64(user:pass)
Authorization: Basic credentials
Bearer authentication is required
X-Api-Key: {api_key}
Set-Cookie: sid=<id>; HttpOnly; SameSite=Lax
credentials: 'include'
max_tokens=4096
TOKEN_TTL=3600
PASSWORD_MIN_LENGTH=12
token_type: "Bearer"
PWD=/home/dev/app2
the password is hashed with argon2
the password is argon2id-hashed
password is required
the password is incorrect
the password is case-sensitive
the password is in 1Password
the password is 8-64 characters
password reset is in src/auth/reset2.py
token is a JWT
the token is HS256-signed
密码使用bcrypt加密
密码是必填项
密码为8-20位
密码用 SHA-256 哈希
la contraseña es obligatoria
Das Passwort ist erforderlich
postgres://user:password@localhost/db
postgres://app:${DB_PASSWORD}@db/x
http://localhost:3000/users/@me
ssh://git@example.com:22/team/repo.git
https://example.com/reset?token={token}
docker run -p 3306:3306 mysql
mysql -u root -p shop
mkdir -p build/out2
docker login --password-stdin
the --password flag is gone
curl -u "$USER:$TOKEN" https://example.com
feat/password-reset-v2
task-add-risk-assessment-to-the-onboarding-flow
src/auth/token.py:42
tests/test_auth.py::test_password_reset
AbstractSingletonProxyFactoryBeanConfigurationProvider
secret_rotation_interval_seconds_for_production_cluster
""".strip().splitlines(),
    f"fixed the token refresh in {noise(40, HEX)}",
    f"CACHE_KEY={noise(40, HEX)}",
    f"token_id: {UUID}",
    f"Idempotency-Key: {UUID}",
    f"the file starts with {armour('BEGIN')} and ends with {armour('END')}",
    "-----BEGIN PUBLIC KEY-----\n" + "\n".join(KEY_LINES) + "\n-----END PUBLIC KEY-----",
    "",
]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_a_token_is_removed_and_named_wherever_it_stands(kind, token):
    for template in ["§", "use § for now.", "用这个§就行", "X_TOKEN=§", '{"a": "§"}', "(`§`)"]:
        assert redact(template.replace("§", token)) == (template.replace("§", "[redacted]"), [kind])


@pytest.mark.parametrize(("template", "secret"), MUST_REMOVE, ids=[template[:40] for template, _ in MUST_REMOVE])
def test_must_remove(template, secret):
    text, kinds = redact(template.replace("§", secret))
    assert [piece for at in range(len(secret) - 7) if (piece := secret[at : at + 8]) in text] == []
    assert kinds
    assert redact(text) == (text, [])


@pytest.mark.parametrize("text", MUST_KEEP, ids=[text[:60] for text in MUST_KEEP])
def test_must_keep(text):
    assert redact(text) == (text, [])


@pytest.mark.parametrize(
    "template",
    [
        "DB_PASSWORD=§ npm start",
        "postgres://app:§@db/x and more",
        "https://app:§@example.com/@scope/name",
        '{"password": "§", "port": 5432}',
        "https://example.com/?password=§&page=2",
        "The password is §. Tell nobody.",
        "密码是§，别外传",
    ],
)
def test_only_the_secret_goes(template):
    assert redact(template.replace("§", "hunter22"))[0] == template.replace("§", "[redacted]")


def test_text_after_a_cut_off_key_stays():
    assert redact(f"{armour('BEGIN')}\n{KEY_LINES[0]}\nAsk Bob first.")[0] == "[redacted]\nAsk Bob first."


def test_each_kind_is_named_once_in_order():
    text = f"DB_PASSWORD=hunter2 ghp_{noise(36)} and gho_{noise(36)}"
    assert redact(text)[1] == ["a password", "a GitHub token"]


def test_an_ordinary_sentence_compiles_no_pattern():
    program = (
        "import re; from hivemind_helper.store import redaction; re.compile = None;"
        "print(redaction.redact('User.id is now a uuid')[0])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "User.id is now a uuid\n"


ALL_TRIGGERS = " ".join(rule.triggers for rule in RULES)
REPEATS = [
    *["a", " ", "password=", "password: '", "password is ", "token:a.b(", "://", "://a:b", "://a:b@", "eyJ-", "sk-"],
    *["curl ", "mysql ", "--token ", "cookie: a=", "密码", "a_", "\\", armour("BEGIN") + "\n", KEY_LINES[0] + "\n"],
    *["password for a ", "password: ab ", "pin 1 ", "log in as a ", "user a ", "set a ", "|pin|\n|-|\n", "use a/"],
]


@pytest.mark.timeout(60)
@pytest.mark.parametrize("unit", REPEATS, ids=[unit[:12] for unit in REPEATS])
@pytest.mark.slow
def test_a_huge_repetitive_text_finishes_and_its_secret_is_found(unit):
    text = f"{ALL_TRIGGERS}\n{unit * (100_000 // len(unit))}\n.\nDB_PASSWORD=hunter2"
    assert redact(text)[0].endswith("\nDB_PASSWORD=[redacted]")


FRAGMENTS = st.one_of(
    st.sampled_from(sorted({*ALL_TRIGGERS.split(), *REPEATS, "[redacted]", *"\"'`=:@/;,&<>{}[]()$ \n"})),
    st.sampled_from([part for template, secret in MUST_REMOVE for part in (*template.split("§"), secret[:200])]),
    st.sampled_from([token for _, token in TOKENS] + MUST_KEEP),
    st.text(st.characters(), max_size=8),
)
TEXTS = st.lists(FRAGMENTS, max_size=12).map("".join)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=400)


@seeded
@given(TEXTS)
def test_any_text_is_redacted_once_and_every_change_is_reported(text):
    redacted, kinds = redact(text)
    assert bool(kinds) == (redacted != text)
    assert redact(redacted) == (redacted, [])


@seeded
@given(TEXTS, st.sampled_from(TOKENS), TEXTS)
def test_no_surrounding_text_shields_a_token(before, kind_and_token, after):
    _, token = kind_and_token
    assert token[-12:] not in redact(f"{before} {token} {after}")[0] or token[-12:] in before + after
