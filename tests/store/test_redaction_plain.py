"""Passwords that are plain words or numbers. The cases are model-written, and § stands for the secret."""

import pytest

from hivemind_helper.store.redaction import redact


def lines(text):
    return [line.replace("¶", "\n") for line in text.strip().splitlines()]


WORDS = """
sunshine monkey dragon princess football iloveyou shadow master butterfly chocolate elephant chicken darling spring
crystal magic treasure family freedom computer superman michael Jennifer Tulip SUNSHINE woaini asdfgh cat
opensesame blue-moon my-dog-rex BlueMoon admin postgres hello flower summer winter pepper orange apple 4821 482913
""".split()  # noqa: SIM905

PLACES = lines("""
staging password: §
password is §
Password: §
password:§
password = §
password=§ on staging
db_password: §
dbPassword: §
The password is § on staging
The password is § and the user is bob
The password is § until Friday.
The password is §, don't share it
The password is § (rotate it later)
The password is § - keep it safe
The password is § 🙂
The password is: §
The password is now §.
The password will be §
The password for the staging database is §.
The password that is used on staging is §
The password to the router is §
Password for staging: §
Password (staging): §
Password - §
Password -> §
The password was changed to §
The password is set to §
The password is still the default, §
Set the password to §
I changed the admin password on staging to § today
Both passwords are §
Seed the database (password: §)
{user: admin, password: "§"}
host: db password: § port: 5432
passphrase: §
The pass phrase is §
passcode is §
pwd: §
pw is §
pass: §
db pass is §
user: bob, pass: §
username bob password §
wifi password §
The wifi key is §
The door code is §
The JWT secret is §
Connect with password §
Use § as the password
§ is the staging password.
**Password:** §
**Password**: **§**
- password: `§`
The password is *§*
The password is _§_.
The password is “§”
password: '§'
| Password | § |
Password:¶§
Password:¶```¶§¶```
## Password¶¶§
password：§
password：　§。
password＝§
密码是 §
密码是§，别外传
密码是 § 别告诉别人
密码：§
密码：「§」
密码：【§】
测试环境密码为§。
密码改成了 §
账号 admin 密码 §
账号密码：admin ／ §
パスワードは§です
パスワード：§
비밀번호는 §입니다
비밀번호: §
user/password: admin / §
username and password are admin and §
creds: bob / §
Login: `admin` / `§`
credentials: admin:§
Log in as admin with §
log in to staging as bob with §, then open the settings
Sign in as alice@example.com using `§`
Logged in as the admin user with §.
Sign in with admin / §
Log in with bob@example.com and §
ssh in as root with §
Use admin / § to log in
用 admin / § 登录
The test account is bob@example.com / §
Log in as admin (password §)
用户名和密码均为 `§`
password is § all lowercase
password is § I think
password "§"
"password": §
password: <b>§</b>
The seed phrase is §
パスワードを § に変更しました
| User | Password |¶|---|---|¶| admin | § |
""")

PLACES_ELSEWHERE = lines("""
La contraseña es §
La contraseña de staging es § por ahora
contraseña: §
La clave es §
Inicia sesión como admin con §
A senha é §.
senha do banco: §
Le mot de passe est §
Mot de passe : §
mdp : §
La password è §
Das Passwort ist §
Das Passwort für Staging lautet §
Kennwort: §
Melde dich als admin mit dem Passwort §
Het wachtwoord is §
Hasło to §
hasło: §
Пароль: §
Пароль от базы — §
Войди как admin с паролем §
Als admin mit § anmelden
le mot de passe c'est §
Hasło do bazy to §
""")

CODE_PLACES = lines("""
pin: §
PIN: §
The pin is §.
PIN §
My PIN code is §
The PIN for the test card is §
pin = §
door_pin: "§"
ADMIN_PIN=§
{"pinCode": "§"}
**PIN:** `§`
door code: §
The gate code is § until Friday
OTP: §
The code for the door is §
Set the PIN to §
passcode §
The OTP is §
2FA code: §
verification code §
The recovery code is §
PIN码：§
验证码是§，五分钟内有效
暗証番号は§です
인증번호는 §입니다
El PIN es §
Le code PIN est §
Die PIN lautet §
ПИН-код: §
""")

OTHERS = [
    ("The password is § on staging", "whatever"),
    ("Log in as admin with §", "Tulip2024"),
    ("Sign in with §", "Tulip2024"),
    ("Log in as bob using § and check the page", "hunter22"),
    ("The door code is §", "tulip24x"),
    ("The recovery code is §", "7KQ2-9XPL-44MD"),
    ("passphrase: §", "correct horse battery staple"),
    ("The passphrase is § for now", "purple monkey dishwasher"),
    ("The password is §.", "open-the-pod-bay-doors-hal-nine"),
    ('The password is "§"', "my dog has fleas"),
    ("Пароль: §", "солнышко"),
    ("密码是§", "ｗｏａｉｎｉ"),
]

HARMLESS = lines("""
password: string
password: Secret
password: HashedPassword
password: PlainTextPassword
password: hashed_password
password: `SecretString`
password: TBD
password: N/A
password: same as staging
password: see the runbook
password: ask Margaret
password: write-only, never returned
password: at least twelve characters
Password: Margaret has it
Password:¶Username:
Password:¶Margaret decides tomorrow
User { id: Uuid, email: Email, password: Zeroizing, pin: Pin }
login(user: Name, password: Zeroizing) -> Session
connect(host, password=sesame)
POST /login {email: string, password: string, otp?: number} -> {token: string}
Fields: email (string), password (string), pin (int)
| password | string | required |
| Name | Password | Notes |
the password is hashed with argon2
password is required
password is too short
The password is mandatory.
The password is salted and peppered
The password is missing
The password is visible in the logs
The password is leaking into the logs
The password is stale
The password is insecure
The password is case sensitive
The password is user-provided
The password is yescrypt hashed
The password is currently in Vault
The password is securely stored
The password is with Margaret
The password is Margaret's
The password is part of the URL
The password is what the user typed
The password is no longer needed
The password is unchanged, but the token is new
Storing the password in Redis is risky
A password is overkill here
The problem is the password.
This is the password
Forgot password: Margaret
reset-password: Margaret
Who has the password: Margaret
Send the password to Margaret
Set the password to expire after a month
Change the admin password page
Add the staging password prompt
Log in with password authentication
Use the password manager
password: fix typo in the prompt
pin: 1.2.3
pin: 2024-05-01
pin: numpy
Which build should we pin: 4821
pin: 20240501
the lock code is racy
password is whatever you set
DB password rotation
Add username support to the email and password authenticator.
INVALID_PASSWORD: "Mot de passe invalide"
Usuário ou senha incorretos
El flujo `password` es una de las formas
Check the password:¶¶```Python¶verify(it)¶```
| User | Password |¶|---|---|¶| admin | required |¶| bob | `$DB_PASSWORD` |¶¶| a | b |¶|---|---|¶| x | monkey |
密码是 Margaret 设置的
パスワードは Margaret に聞いて
pin: a1b2c3d
pin: 13
pin the version
Pin 2024 to the top
The PIN is 6 digits
PIN: required
PIN: AUTH-1234
LED_PIN = GPIO17
OTP: 27
The OTP is sent by SMS
The OTP is valid for 3600 seconds
spin: 10000
mapping: 12345
error code: 4040
The door code is changed monthly
log in with Google
sign in with OAuth2
Sign in with Apple
Sign in with Google and Apple
Sign in with Kakao / Naver
Log in with email and password
login: email/phone
Log in as admin with SSO
Log in as admin with Google
Log in as admin with the seeded account
Log in as a user with 2FA enabled
Log in as admin with Firefox
Second pass: cleanup
--- PASS: TestMonkey (0.00s)
密码是 argon2 加密的
密码是 foobar 加密的
密码是 string 类型
密码：required
密码 hash
验证码是6位数字
パスワードは bcrypt でハッシュ化する
La contraseña es obligatoria.
La contraseña es demasiado corta
A senha é inválida
Le mot de passe est obligatoire
Le mot de passe est trop court
La password è obbligatoria
Das Passwort ist verschlüsselt
Das Passwort ist abgelaufen
Das Passwort ist mindestens acht Zeichen lang
Het wachtwoord is verplicht
Hasło: wymagane
Пароль: обязателен
fatal: could not read Password for 'https://bob@example.com': terminal prompts disabled
fatal: could not read Password for 'https://example.com': No such device or address
git@example.com: Permission denied (publickey,password).
git@example.com's password:¶Permission denied, please try again.
remote: Support for password authentication was removed on August 13, 2021.
remote: Invalid username or password.
src/password/monkey.py
docs/pin/482913.md
fix/password-is-monkey
pin-482913
""")

ANSWERS = [
    ("What is the staging password?", "§", "monkey"),
    ("What is the staging password?", "It's § on staging", "butterfly"),
    ("What is the passphrase?", "§", "purple monkey dishwasher"),
    ("What's the PIN?", "§", "4821"),
    ("PIN for the test card?", "It is §.", "482 913"),
    ("What is the door code?", "§", "4821#"),
    ("Can you send me the OTP?", "§", "482913"),
    ("验证码是多少？", "§", "4821"),
    ("密码是什么？", "是§。", "woaini"),
    ("¿Cuál es la contraseña?", "Es §", "mariposa"),
    ("Какой пароль?", "§", "солнышко"),
]

OTHER_ANSWERS = [
    ("What is the staging password?", "Margaret has it"),
    ("What is the staging password?", "Ask Margaret Smith"),
    ("What is the staging password?", "Nope"),
    ("What is the staging password?", "Same as before"),
    ("Which build should we pin?", "4821"),
    ("What is the pin for numpy?", "latest"),
    ("How many digits has the PIN?", "four"),
    ("¿Quién tiene la contraseña?", "Margarita"),
    ("¿Cuál es la contraseña?", "Pregunta a Margarita"),
]


def assert_removed(template, secret, answering=""):
    expected = template.replace("§", "[redacted]")
    assert redact(template.replace("§", secret), answering)[0] == expected
    assert redact(expected, answering) == (expected, [])


@pytest.mark.parametrize("template", PLACES)
def test_any_plain_word_is_removed_after_a_label(template):
    for word in WORDS:
        assert_removed(template, word)


@pytest.mark.parametrize("template", PLACES_ELSEWHERE)
def test_a_plain_word_is_removed_in_another_language(template):
    for word in ["sunshine", "mariposa", "soleil", "Sonnenschein", "słoneczko", "4821", "Tulip2024"]:
        assert_removed(template, word)


@pytest.mark.parametrize("template", CODE_PLACES)
def test_a_pin_or_a_code_is_removed(template):
    for code in ["4821", "482913", "0000", "482 913", "４８２９１３"]:
        assert_removed(template, code)


@pytest.mark.parametrize(("template", "secret"), OTHERS)
def test_a_phrase_or_a_mixed_password_is_removed(template, secret):
    assert_removed(template, secret)


@pytest.mark.parametrize("text", HARMLESS)
def test_a_type_a_description_or_a_name_stays(text):
    assert redact(text) == (text, [])


@pytest.mark.parametrize(("question", "template", "secret"), ANSWERS)
def test_a_plain_answer_is_removed(question, template, secret):
    assert_removed(template, secret, question)


@pytest.mark.parametrize(("question", "answer"), OTHER_ANSWERS)
def test_an_answer_that_is_no_password_stays(question, answer):
    assert redact(answer, question) == (answer, [])
