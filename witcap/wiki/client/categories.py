"""The articles or the files of a category."""

from collections import Counter

from witcap.errors import FetchError
from witcap.wiki.addresses import page_url
from witcap.wiki.client import api
from witcap.wiki.client.cached import Client
from witcap.wiki.client.pages import PageLink
from witcap.wiki.client.site import CATEGORY, FILE, Site
from witcap.wiki.dialect import namespace_of

ARTICLE, TALK = 0, 1
MAX_PAGES = 20_000


def is_category(link: PageLink, client: Client) -> bool:
    """A namespace has no space after its colon, so `Star Trek: Voyager` costs no request."""
    if not (namespace := namespace_of(link.title)) or namespace == "category":
        return bool(namespace)
    return ": " not in link.title and namespace in Site.of(link.wiki, client).dialect.categories


def members(
    category: PageLink, depth: int, client: Client, left_out: Counter[str], files: bool = False
) -> list[str]:
    """Links, down to `depth` levels of subcategories. A talk page stands for its article."""
    wanted, what = ((FILE,), "files") if files else ((ARTICLE, TALK), "articles")
    titles: dict[str, None] = {}
    waiting, seen = [(category.title, 0)], {category.title}
    for name, level in waiting:
        parts = api.replies(
            category.wiki, client, list="categorymembers", cmtitle=name, cmlimit="500"
        )
        with api.reading(category.wiki):
            for member in (member for part in parts for member in part["categorymembers"]):
                namespace, title = member["ns"], member["title"]
                if namespace in wanted:
                    titles[title.partition(":")[2] if namespace == TALK else title] = None
                elif namespace != CATEGORY:
                    left_out[f"pages that aren't {what}"] += 1
                elif title not in seen and level < depth:
                    waiting.append((title, level + 1))
                elif title not in seen:
                    left_out["subcategories, which a greater depth takes in"] += 1
                seen.add(title)
                if len(titles) > MAX_PAGES:
                    raise FetchError(
                        f"{category.title}: it has over {MAX_PAGES:,} {what}; choose a "
                        "smaller category or less depth"
                    )
    return [page_url(category.wiki, title) for title in titles]
