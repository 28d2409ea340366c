import pytest

from tests.languages import samples
from tests.languages.cases import compared, edited, edits, worded


@edits(
    ("export PORT=4242\n", "", "!removed PORT"),
    ("DATABASE_URL", "DB", "!renamed DATABASE_URL > DB; added DB"),
    ("TOKEN=", "TOKEN=\nA=\nB=<key>\nC='changeme' # why", "!required A; !required B; !required C"),
    ("TOKEN=", "TOKEN=\nA=1\n# B=", "added A; added B"),
    ("TOKEN=", "# TOKEN=", "relaxed TOKEN"),
    ("TOKEN=", "TOKEN=your-token-here", ""),
    ("# DEBUG=hunter2", "DEBUG=", "!required DEBUG"),
    ("export PORT=4242", "PORT = 1", ""),
    ("INNER_", "OTHER_", ""),
    ('second"', "second", "unread .env.example"),
)
def test_env(old, new, expected):
    assert worded(edited(samples.ENV, old, new)) == expected


def changed(before, after):
    return compared({".env.example": before}, {".env.example": after})


@pytest.mark.parametrize(
    ("added", "required"),
    [
        ("A= # optional\nB=", "B"),
        ('A="" # Optional\nB=#optional\nC=<optional key>', ""),
        ("A= # not optional\nB= # Required. Its port is optional", "A B"),
        ("A= # leave empty to turn it off\nB= # only needed if you send mail\nC= # defaults to 5", ""),
        ("A= # if not set, the server fails to start", "A"),
        ("# Optional: error reports\nA=\nB=", "B"),
        ("\n# Optional: error reports\nA=\nB=\n# Payments\nC=", "C"),
        ("\n# Where errors go.\n# This is optional.\nA=\n\nB=", "B"),
        ("\n# Optional settings\nA=\n# Where errors go\nB=\nC= # required\n\n# Payments\nD=", "C D"),
        ("\n# Optional\n\nA=\n\n# Where errors go\nB=\n\n# Payments\n\nC=", "C"),
        ("\n# Everything below this line is optional for local work\n\nA=\n\nB=", ""),
        ("\n# Copy this file and fill it in, though some values are optional\n\nA=", "A"),
        ("# --- Mail (optional) ---\nA=\n\nB=\n# ----- Payments -----\nC=", "C"),
        ("# ====\n# OPTIONAL\n# ====\n\n# -- Mail --\nA=\n\n# ====\n# Payments\n# ====\nB=", "B"),
        ("## Optional\n### Mail\nA=\n## Payments\nB=", "B"),
        ("# [[MAIL]]\n# OPTIONAL: its host\nA=\n# REQUIRED: its sender\nB=\n# Its name\nC=", "B C"),
        ("# optional\n# A=1\nB=", "B"),
    ],
)
def test_comments_say_which_variables_are_optional(added, required):
    changes = changed("PORT=1\n", f"PORT=1\n{added}\n").changes
    assert changes and [change["key"] for change in changes if change["breaking"]] == required.split()


def test_a_variable_that_is_no_longer_optional():
    assert worded(changed("A= # optional\n", "A=\n")) == "!required A"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("PORT=3000", "STRIPE_KEY=", "!removed PORT; !required STRIPE_KEY"),
        ("MAILGUN_API_KEY=", "STRIPE_API_KEY=", "!removed MAILGUN_API_KEY; !required STRIPE_API_KEY"),
        ("SMTP_HOST=", "SMTP_PASSWORD=", "!removed SMTP_HOST; !required SMTP_PASSWORD"),
        ("DB_NAME=a", "APP_NAME=a", "!removed DB_NAME; added APP_NAME"),
        ("REDIS_HOST=localhost", "SMTP_HOST=localhost", "!removed REDIS_HOST; added SMTP_HOST"),
        ("PORT=1\nA=1", "A=1\nSMTP_PORT=2", "!removed PORT; added SMTP_PORT"),
        ("PORT=1", "HTTP_PORT=1", "!renamed PORT > HTTP_PORT; added HTTP_PORT"),
        ("DB_URL=\nA=1", "A=1\nDATABASE_URL=", "!renamed DB_URL > DATABASE_URL; added DATABASE_URL"),
        ("S3_KEY=\nA=1", "A=1\nS3_ACCESS_KEY=", "!renamed S3_KEY > S3_ACCESS_KEY; added S3_ACCESS_KEY"),
        ("CACHE=redis://cache:6379", "STORE=redis://cache:6379", "!renamed CACHE > STORE; added STORE"),
    ],
)
def test_two_variables_are_a_rename_only_on_evidence(before, after, expected):
    assert worded(changed(before, after)) == expected
