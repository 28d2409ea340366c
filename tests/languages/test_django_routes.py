from hivemind_helper.languages.literals import without_new_literals
from tests.languages.cases import compared, edited, edits, worded

SITE = {
    "site/urls.py": """
from django.urls import include, path, re_path
from shop import urls as shop_urls
from api.urls import router

reports = [path("daily/", views.daily)]
urlpatterns = [
    path("admin/", admin.site.urls),
    path("blog/", include("blog.urls")),
    path("shop/", include((shop_urls, "shop"))),
    path("api/", include(router.urls)),
    path("help/", include([path("faq/", views.faq)])),
    re_path(r"^archive/(?P<year>[0-9]+)/$", views.archive),
]
urlpatterns += [path("reports/", include(reports))]
""",
    "blog/urls.py": 'urlpatterns = [\n    path("<int:id>/", views.post, name="post"),\n]\n',
    "shop/__init__.py": "",
    "shop/urls.py": 'urlpatterns = [path("", views.front)]\n',
    "api/urls.py": """
from api.views import UserViewSet
router = DefaultRouter()
router.register(r"users", UserViewSet)
""",
    "api/views.py": """
class Lockable:
    @action(detail=True, methods=["post"])
    def lock(self, request, pk): ...

class UserViewSet(Lockable, ModelViewSet):
    pass
""",
}


def breaking(comparison):
    return [f"{c['key']} > {c['now'] or c['how']}" for c in comparison.changes if c["breaking"]]


def test_every_route_has_its_full_path():
    assert sorted(change["key"] for change in compared({}, SITE).changes if change["kind"] == "route") == [
        "ANY /api/users/",
        "ANY /api/users/<pk>/",
        "ANY /archive/<int:year>/",
        "ANY /blog/<int:id>/",
        "ANY /help/faq/",
        "ANY /reports/daily/",
        "ANY /shop/",
        "POST /api/users/<pk>/lock/",
    ]


@edits(
    ('"faq/"', '"answers/"', ["ANY /help/faq/ > ANY /help/answers/"]),
    ('"blog/"', '"news/"', ["ANY /blog/<int:id>/ > ANY /news/<int:id>/"]),
    ('"shop/"', '"store/"', ["ANY /shop/ > ANY /store/"]),
    ('"reports/"', '"stats/"', ["ANY /reports/daily/ > ANY /stats/daily/"]),
    ('    path("<int:id>/", views.post, name="post"),\n', "", ["ANY /blog/<int:id>/ > removed"]),
    ('    path("blog/", include("blog.urls")),\n', "", ["ANY /blog/<int:id>/ > removed"]),
    ("<int:id>", "<uuid:id>", ["ANY /blog/<int:id>/ > retyped"]),
    ('["post"]', '["put"]', ["POST /api/users/<pk>/lock/ > PUT /api/users/<pk>/lock/"]),
    (
        'r"users"',
        '"people"',
        [
            "ANY /api/users/ > ANY /api/people/",
            "ANY /api/users/<pk>/ > ANY /api/people/<pk>/",
            "POST /api/users/<pk>/lock/ > POST /api/people/<pk>/lock/",
        ],
    ),
)
def test_what_breaks(old, new, expected):
    assert breaking(edited(SITE, old, new)) == expected


@edits(
    ("<int:id>", "<int:pk>", ""),
    ("<int:id>", "<slug:id>", "relaxed ANY /blog/<int:id>/"),
    ("<int:id>", "<path:id>", "relaxed ANY /blog/<int:id>/"),
    ("views.post", "Post.as_view()", ""),
    ('re_path(r"^archive/(?P<year>[0-9]+)/$"', 'path("archive/<int:year>/"', ""),
    ("[0-9]+)/$", "[0-9]+)/?$", "added ANY /archive/<int:year>"),
    ('path("help/", include([path("faq/", views.faq)]))', 'path("help/faq/", views.faq)', ""),
    ('"blog/"', "settings.BLOG", ""),
    ('path("blog/", include("blog.urls"))', '*(path(f"{a}/", include(f"{a}.urls")) for a in APPS)', ""),
    ("archive/(?P<year>[0-9]+)/$", "archive/(?:(?P<year>[0-9]+)/)?$", "added ANY /archive/"),
    ('name="post"),\n', 'name="post"),\n    path("<slug:s>/", views.by_slug),\n', "added ANY /blog/<slug:s>/"),
)
def test_what_does_not(old, new, expected):
    assert worded(edited(SITE, old, new)) == expected


def test_routes_may_move_to_an_included_file():
    before = {"urls.py": 'urlpatterns = [path("blog/new/", views.new)]\n'}
    after = {
        "urls.py": 'urlpatterns = [path("blog/", include("blog.urls"))]\n',
        "blog/urls.py": 'urlpatterns = [path("new/", views.new)]\n',
    }
    assert worded(compared(before, after)) == ""


def test_a_view_may_become_an_action_at_the_same_path():
    before = SITE | {"api/views.py": "class UserViewSet(ModelViewSet): ...\n"}
    before["site/urls.py"] += 'urlpatterns.append(path("api/users/<pk>/lock/", views.lock))\n'
    assert breaking(compared(before, SITE)) == []


def test_optional_parts_may_be_added_to_a_pattern():
    before, after = (
        {"urls.py": f'urlpatterns = [re_path(r"^{pattern}$", view)]\n'}
        for pattern in ("logo/(?P<name>.+)", "logo(?:/(?P<name>.+))?/?")
    )
    assert breaking(compared(before, after)) == []


def test_an_app_is_found_among_many():
    apps = {f"apps/a{n}/urls.py": f'urlpatterns = [path("page{n}/", view)]\n' for n in range(40)}
    root = {"config/urls.py": 'urlpatterns = [path("one/", include("apps.a7.urls"))]\n'}
    assert breaking(edited(apps | root, '"one/"', '"two/"')) == ["ANY /one/page7/ > ANY /two/page7/"]


def test_a_new_pattern_is_hidden():
    (change,) = (each for each in edited(SITE, "archive/", "zq(?:a|b)/").changes if each["breaking"])
    assert without_new_literals(change)["now"] == "ANY /…/<int:year>/"
