import pytest

from tests.languages.cases import compared, edits, worded


def changed(old, new, head="class Row(Base)"):
    before, after = ({"models.py": f"SHORT = 5\n{head}:\n    a{field}\n"} for field in (old, new))
    return compared(before, after)


@edits(
    (" = Column(String)", ": Mapped[str]", ""),
    (" = Column(String)", ": Mapped[Optional[str]] = mapped_column()", ""),
    (" = db.Column(db.String(50), nullable=False)", ": Mapped[str] = mapped_column(String(50))", ""),
    (" = Column(Integer, primary_key=True)", ": Mapped[int] = mapped_column(primary_key=True)", ""),
    (" = Column(DateTime, nullable=False)", ": Mapped[datetime.datetime]", ""),
    (" = Column(JSON)", ": Mapped[dict | None] = mapped_column(JSONB)", ""),
    (" = Column(Enum(Role), nullable=False)", ": Mapped[Role]", ""),
    (" = Column(ForeignKey('users.id'))", ": Mapped[int | None] = mapped_column(ForeignKey('users.id'))", ""),
    (" = Column(ForeignKey('users.id'))", " = Column(Integer, ForeignKey('users.id'))", ""),
    (": Mapped[str] = mapped_column(nullable=True)", ": Mapped[str | None]", ""),
    (" = Column(Boolean, default=False)", " = Column(Boolean, default=False, nullable=False)", ""),
    (" = Column(String(5))", " = Column(String(length=SHORT))", ""),
    (" = Column(String(5))", " = Column(String(settings.LENGTH))", ""),
    (" = Column(String(settings.LENGTH))", " = Column(String(5))", ""),
    (" = Column(String(50))", " = Column(String(255))", "relaxed Row.a"),
    (" = Column(String(50))", " = Column(Text)", "relaxed Row.a"),
    (" = Column(Integer)", " = Column(BigInteger)", "relaxed Row.a"),
    (" = Column(Numeric(8, 2))", " = Column(Numeric(12, 4))", "relaxed Row.a"),
    (" = Column(Numeric(8, 2))", " = Column(Numeric(8, 4))", "!retyped Row.a"),
    (" = Column(String(50))", " = Column(String(SHORT))", "!retyped Row.a"),
    (" = Column(Text)", " = Column(String(50))", "!retyped Row.a"),
    (": Mapped[int] = mapped_column(BigInteger)", ": Mapped[int]", "!retyped Row.a"),
    (" = Column(Integer)", ": Mapped[str | None]", "!retyped Row.a"),
    (" = Column(String, nullable=False)", " = Column(String)", "!retyped Row.a"),
    (" = Column(String, nullable=False)", ": Mapped[str | None]", "!retyped Row.a"),
    (": Mapped[str] = mapped_column(nullable=False)", ": Mapped[str] = mapped_column(nullable=True)", "!retyped Row.a"),
    (" = Column(ForeignKey('users.id'))", " = Column(ForeignKey('teams.id'))", "!retyped Row.a"),
    (" = Column(String)", " = Column(String, nullable=False)", "!required Row.a"),
    (" = Column(String, nullable=True)", ": Mapped[str]", "!required Row.a"),
    (": Mapped[str | None]", ": Mapped[str]", "!required Row.a"),
)
def test_sqlalchemy(old, new, expected):
    assert worded(changed(old, new)) == expected


@edits(
    (": str", ": str = Field(sa_column=Column(Text))", ""),
    (": int | None = Field(default=None, primary_key=True)", ": int = Field(default=None, primary_key=True)", ""),
    (": str = Field(max_length=5)", ": str = Field(sa_type=String(9))", "relaxed Row.a"),
    (": int", ": int = Field(sa_type=BigInteger)", "relaxed Row.a"),
    (": int = Field(sa_type=BigInteger)", ": int", "!retyped Row.a"),
    (": str", ": str = Field(max_length=5)", "!retyped Row.a"),
    (": str", ": str = Field(nullable=True)", "!retyped Row.a"),
)
def test_sqlmodel(old, new, expected):
    assert worded(changed(old, new, "class Row(SQLModel, table=True)")) == expected


@edits(
    ("CharField(max_length=50)", "TextField()", "relaxed Row.a"),
    ("CharField(max_length=50)", "SlugField()", ""),
    ("CharField(max_length=300)", "EmailField()", "!retyped Row.a"),
    ("TextField()", "TextField(max_length=5)", ""),
    ("TextField()", "CharField(max_length=50)", "!retyped Row.a"),
    ("IntegerField()", "BigIntegerField()", "relaxed Row.a"),
    ("PositiveSmallIntegerField()", "IntegerField()", "relaxed Row.a"),
    ("IntegerField()", "PositiveIntegerField()", "!retyped Row.a"),
    ("IntegerField(choices=KINDS)", "SmallIntegerField(choices=KINDS)", ""),
    ("CharField(read_only=True)", "SerializerMethodField()", ""),
    ("DateField()", "DateTimeField()", "!retyped Row.a"),
    ("TextField()", "TextField(null=True)", "!retyped Row.a"),
    ("TextField(null=True)", "TextField()", "!required Row.a"),
    ("TextField(null=True)", "TextField(default='')", ""),
    ("ForeignKey(User, CASCADE)", "ForeignKey(to='auth.User', on_delete=PROTECT)", ""),
    ("ForeignKey(User, CASCADE)", "ForeignKey(settings.AUTH_USER_MODEL, CASCADE)", ""),
    ("ForeignKey(User, CASCADE)", "ForeignKey(Team, CASCADE)", "!retyped Row.a"),
    ("ForeignKey(User, CASCADE)", "ForeignKey(User, SET_NULL, null=True)", "!retyped Row.a"),
)
def test_django(old, new, expected):
    assert worded(changed(f" = models.{old}", f" = models.{new}")) == expected


@pytest.mark.parametrize(
    ("old", "new", "shapes"),
    [
        (" = Column(Text)", " = Column(String(9))", ("a: str | None (Text)", "a: str | None (String, max_length=9)")),
        (": Mapped[int] = mapped_column(BigInteger)", ": Mapped[int]", ("a: int (BigInteger)", "a: int")),
        (" = ForeignKey(User)", " = ForeignKey(Team)", ("a: ForeignKey (User)", "a: ForeignKey (Team)")),
    ],
)
def test_the_shapes_show_what_differs(old, new, shapes):
    (change,) = changed(old, new).changes
    assert (change["old"], change["new"]) == shapes
