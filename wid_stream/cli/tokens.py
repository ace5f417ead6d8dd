from typing import Annotated

import typer

from wid_stream.cli.common import AsJson, Config, Data, begin_store, group, note, open_site, say, site_from, table

app = group("Give and take away access to the console and its API.")


@app.command()
def create(
    label: Annotated[str, typer.Argument(help="Whose it is, as the audit log will say.")],
    role: Annotated[
        str, typer.Option("--role", metavar="ROLE", help="administrator, application, invigilator or pad.")
    ],
    pen: Annotated[str | None, typer.Option(metavar="ID", help="The pen that a pad writes as.")] = None,
    bare: Annotated[bool, typer.Option("--bare", help="Print the token alone, for a script.")] = False,
    http_port: Annotated[int | None, typer.Option(metavar="N", help="For the link, if `serve` is given one.")] = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Make a token, and print the link that signs in with it."""
    from wid_stream.console.address import link
    from wid_stream.db import tokens

    site = site_from(data, config, http_port=http_port)
    tokens.draft(label, role, pen)  # a mistyped role is refused before a store is made
    token, secret = tokens.create(begin_store(site), label, role, pen)
    say(secret if bare else link(site.settings, secret))
    note(f"This is shown only once. `wid-stream tokens revoke {token.id}` ends it.")


@app.command("list")
def list_(as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """List the tokens, without their secrets."""
    from wid_stream.db import tokens
    from wid_stream.wire import iso_time

    rows = [
        (*each[:4], iso_time(each.created_at), each.revoked_at and iso_time(each.revoked_at))
        for each in tokens.listing(open_site(data, config).store)
    ]
    table(("token", "label", "role", "pen", "created", "revoked"), rows, as_json)


@app.command()
def revoke(token: int, data: Data = None, config: Config = None) -> None:
    """End a token at once, by the number that `tokens list` gives."""
    from wid_stream.db import tokens

    tokens.revoke(open_site(data, config).store, token)
    say(f"revoked token {token}")
