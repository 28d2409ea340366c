"""Ordinary passwords in sentences and in answers. The cases are model-written, and § stands for the secret."""

import pytest

from hivemind_helper.store.redaction import redact


def lines(text):
    return [line.replace("¶", "\n") for line in text.strip().splitlines()]


PASSWORDS = """
admin123 postgres123 Password123! Yu83nnBv2 Kq82mmZx4 Pe4rs0n88 Nb55vvQa1 secret123 root123 Passw0rd! P@ssw0rd
Admin@123 Welcome1! hunter2 james2024 Charles99 helen1985 sprint42 Summer2024! Max2024! Secret1! Test1234? admin_123
my-secret1 changeme123 Winter#24 qwerty12 1qaz2wsx Aa123456 $ecret123 Login2024! Pass.word12 Default1! letters99 abc123
""".split()  # noqa: SIM905

PLAIN_PLACES = lines("""
The database password is §
DB_PASSWORD=§
password: §
数据库密码是§
Database password (staging): §
The password is currently §
db pass is §
数据库 password 是 §
""")

PLACES = lines("""
The password (for now) is §.
Password [prod]: §
The password, by the way, is §
The password is, as of today, §
the password is actually still §
The password is temporarily set to §
The password has just been changed to §
The password was rotated to § last night
The password remains §
The password defaults to §
The password's §
The password we use on staging is §
The password that Bob gave me is §
The password for the read-only user on the staging replica is §
The password for the user that is in the seed data is §
The password used by the worker is §
The password here is §
The password today: §
The password is the following: §
The password is (still) §
Password is now: §
Password = §
Password => §
Password -- §
Both passwords are §
The password is the same as before: §
The password is still the default, §
The password value is §
db pass §
The API key is §
数据库密码，目前是§
pw: §
pw is §
PW (admin) §
root pwd = §
pass: §
pass=§
PASS=§
PWD=§
The pass for staging is §
p/w: §
psw: §
pword is §
**Password**: §
**Password (staging):** `§`
The password is **§**
The **password** is *§*
The `password` is `§`
- Password: **`§`**
| Password | § |
| **Password** | `§` |
## Password¶¶§
Password:¶```¶§¶```
Password:¶- §
§ is the password
§ is the staging database password.
Use § as the new admin password
I rotated the password, it's now §
Set the password on the replica to §
user/password: admin / §
username and password are admin and §
Log in with admin / §
credentials (staging): admin:§
the JWT secret is §
密码（测试环境）：§
密码(staging)是§
数据库密码目前是 §
密码我已经帮你改成了§，别外传
数据库的 pwd 改为 §
redis 的 pass 是§
密码 is §
password：§
password为§
**密码**：§
账号：admin/§
账号 admin 密码 §
密碼暫時設定為 §
DBのpasswordは§です
パスワード（本番）は現在 § です
パスは § です
DB password는 §입니다
비밀번호(스테이징): §
비번은 § 입니다
La contraseña (staging) es ahora §
Das Passwort ist jetzt §
Le mot de passe est actuellement §
Пароль теперь §
""")

# These need no grammar: they look like nothing else.
DISTANT_PLACES = lines("""
Bob changed the password this morning. Try §
What's the password? §
If it asks for a password, type § and press enter
| user | password |¶|---|---|¶| admin | § |
Passwords:¶- staging: §
Sign in as admin using §
DB_PASSWORD_REPLICA=§
密码忘了的话，试试 §
""")

WORDS = [
    ("The password is §.", "Swordfish"),
    ("The password is currently §", "swordfish"),
    ("The password is § for now", "swordfish"),
    ("The password (staging) is §", "CorrectHorseBattery"),
    ("The database password is §", "postgres"),
    ("The default password is §, change it", "admin"),
    ("数据库密码是§", "root"),
    ("数据库密码是 §。", "swordfish"),
    ("The password is §", "1234"),
    ("The PIN is §", "4821"),
    ("db pass is §", "123456"),
    ("DB_PASSWORD=§", "Password!"),
    ("The API key (staging) is currently §", "q7Lm2Xv9Rt4Kp8Zw"),
    ("Stripe 的 API key 目前是 §", "q7Lm2Xv9Rt4Kp8Zw"),
]

HARMLESS = lines("""
The password is currently hashed with argon2id
The password is now required.
The password is never logged
The password (optional) is validated by zxcvbn4
Password (min 8 chars): required
Password reset: AUTH-123
Password reset is tracked in PROJ-1234
Add a password to the signup form: AUTH-123
The password bug is fixed in a1b2c3d
The password field is password2
password1 and password2 must match
The password page is at localhost:3000
The password encoder is Pbkdf2PasswordEncoder
The password is SHA256-hashed
The password is Base64Url encoded
The password is 12+ characters
The password is AES-256-GCM encrypted
The password for staging is in vault/db/staging2
The password is generated.
The password is different.
The password is stored.
user123 forgot the password
Ask bob42 for the password
password: min8
password: PasswordV2!
All tests pass: 12345
Tests pass on python3.12
The second pass is O(n2)
The first pass is slower.
Pass user123 to the helper
Pin node to node18
Login fails on iPhone15
The token is currently ES256
The secret is patience.
The key is user123
allow users to update the password ([#1739](https://example.com/issues/1739))
fix: check the password on change ([8f19669](https://example.com/commit/8f19669))
输入密码：¶¶![](../images/login_24.png)
app:login:session:1000001
secret = urlsafe_b64decode(data)
Passwords are strings.
The library we use for passwords is passlib.
The max length of the password is 1024
Move the password to redis.
Sign in with Apple and Office365
The password uses ChaCha20Poly1305
The secret is db-creds2
Second pass: phase2
CI should pass: node18
The password reset broke. It is PR1234
密码错误时返回错误码为 10001
密码过期时间为 86400
パスを utils2 に変更
密码重置见 AUTH-123
密码是 bcrypt 加密的
密码字段是 password2
密码长度为 8-20 位
password 是 string
password 是必填的
パスワードは argon2id でハッシュ化する
비밀번호는 8자 이상
""")

REQUESTS = lines("""
What is the staging DB password?
数据库密码是什么？
Can someone send me the API key for Stripe? I need it for tests.
db-password What do we use on staging?
q1: what's the db pass
Does anyone know the JWT secret we use in dev?
I need the deploy token
What is the password for the policy service?
What is STRIPE_API_KEY?
DBのパスワードを教えてください
DB 비밀번호가 뭐예요?
¿Cuál es la contraseña de staging?
""")

ANSWERS = [
    ("It's §", "hunter2x"),
    ("Use § for now", "admin123"),
    ("§", "swordfish"),
    ("是 §", "Nb55vvQa1"),
    ("user admin, §", "Kq82mmZx4"),
    ("user deploy01, §", "Kq82mmZx4"),
    ("§", "Password123!"),
    ("§", "Tr0ub4dor&3x"),
    ("§", "839201"),
    ("§", "postgres"),
    ("It is §.", "Swordfish"),
    ("Try § for now", "swordfish"),
    ("§, but don't share it", "swordfish"),
    ("admin / §", "swordfish"),
    ("admin:§", "hunter2x"),
    ("admin/§", "hunter2x"),
    ("Sure, here you go: `§`", "q7Lm2Xv9Rt4Kp8Zw"),
    ('It is "§"', "correct horse battery staple"),
    ("§", "correct-horse-battery-staple"),
    ("**§** (rotates on Friday)", "hunter2x"),
    ("Bob set it to § yesterday, see AUTH-123", "hunter2x"),
    ("用§就行", "admin123"),
    ("§です", "swordfish"),
]

OTHER_ANSWERS = lines("""
It is in 1Password
Ask Bob
Bob
See vault/db/staging
vault/db/staging2
Ask @bob42 or bob42@example.com
Ask bob42
It's in `.env.local` as `DB_PASSWORD`
$DB_PASSWORD
Run `op read op://dev/db2/password`
See https://wiki.example.com/x/Kq82mmZx4
See AUTH-123 and #12345
Same as on staging2
I sent it at 10:30am on 2024-05-01
Bitwarden
Use Doppler
Unknown
Dunno
Sorry, no idea
It's expired.
Rotated
There is none
It is in the "Shared Infra" vault
在 1Password 里
问 Bob
""")

OTHER_QUESTIONS = [
    ("Which password hashing do we use?", "argon2id"),
    ("What do we use to hash the password?", "yescrypt"),
    ("What is the password policy?", "at least 12 characters"),
    ("What is the password policy?", "NIST800-63B"),
    ("What is the minimum length of a password?", "twelve"),
    ("Where is the password?", "Passbolt"),
    ("Who has the API key?", "Margaret"),
    ("Should the form ask for the password?", "Perhaps"),
    ("How long is the token valid?", "86400"),
    ("What is the token format?", "paseto"),
    ("Which header carries the token?", "X-Amz-Auth2"),
    ("What is the cache key?", "cart2024"),
    ("What is the primary key of orders?", "order_id"),
    ("Do the tests pass?", "python312"),
    ("密码用什么算法加密？", "yescrypt"),
    ("Which branch?", "Kq82mmZx4"),
]


def assert_removed(template, secret, answering=""):
    expected = template.replace("§", "[redacted]")
    assert redact(template.replace("§", secret), answering=answering)[0] == expected
    assert redact(expected, answering=answering) == (expected, [])


@pytest.mark.parametrize("password", PASSWORDS)
def test_an_ordinary_password_is_removed(password):
    for template in PLAIN_PLACES:
        assert_removed(template, password)


@pytest.mark.parametrize("template", PLACES)
def test_a_password_is_found_however_it_is_introduced(template):
    for password in ["hunter22", "admin123", "Kq82mmZx4", "Password123!"]:
        assert_removed(template, password)


@pytest.mark.parametrize("template", DISTANT_PLACES)
def test_an_unmistakable_password_is_found_near_the_word(template):
    for password in ["admin123", "Kq82mmZx4", "Password123!", "Summer2024!", "P@ssw0rd"]:
        assert_removed(template, password)


@pytest.mark.parametrize(("template", "secret"), WORDS)
def test_a_word_a_number_or_a_key_is_removed(template, secret):
    assert_removed(template, secret)


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_about_passwords_stays(text):
    assert redact(text) == (text, [])


@pytest.mark.parametrize(("template", "secret"), ANSWERS)
def test_the_secret_that_was_asked_for_is_removed(template, secret):
    for question in REQUESTS:
        assert_removed(template, secret, question)


@pytest.mark.parametrize("question", ["Who has the password?", "How do I log in to staging?", "What's the Stripe key?"])
def test_a_secret_is_removed_from_the_answer_to_an_indirect_request(question):
    assert_removed("Use § for now", "hunter2x", question)


@pytest.mark.parametrize("answer", OTHER_ANSWERS)
def test_an_answer_that_gives_no_secret_stays(answer):
    for question in REQUESTS:
        assert redact(answer, answering=question) == (answer, [])


@pytest.mark.parametrize(("question", "answer"), OTHER_QUESTIONS)
def test_the_answer_to_another_question_stays(question, answer):
    assert redact(answer, answering=question) == (answer, [])


def test_the_question_names_the_kind():
    assert [redact("hunter2x", answering=question)[1] for question in REQUESTS[:3]] == [
        ["a password"],
        ["a password"],
        ["an API key"],
    ]
