import json

from tests.code import MODELS

PROJECT = {"models.py": MODELS, ".env.example": "DATABASE_URL=\n", ".gitignore": ".env\n"}
RETYPED = MODELS.replace("class User:\n    id: int", "class User:\n    id: UUID")
USES_ID = "from models import User\n\n\ndef link(who: User):\n    return who.id + 1\n"
USES_AN_ORDER = "from models import Order\n\n\ndef link(user: Order):\n    # user.full_name\n    return user.id\n"


def unadapted(member, *options):
    """Of a check that must fail."""
    return json.loads(member.run("check", "--json", *options, code=1).stdout)["unadapted"]
