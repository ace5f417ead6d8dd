from wid_stream.cli.common import AsJson, Config, Data, settings_from, table


def plugins(as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """List the recognizers, matchers, screens and readers that are installed."""
    from wid_stream.plugin.discovery import Plugins

    found = Plugins(settings_from(data, config).models)
    rows = [
        (offer.role, name, getattr(part, "version", None), type(part).__module__.partition(".")[0])
        for offer in (found.recognizers, found.matchers, found.screens, found.readers)
        for name, part in offer.items()
    ]
    table(("role", "name", "version", "package"), rows, as_json)
