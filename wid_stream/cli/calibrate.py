from wid_stream.cli.common import AsJson, Config, Data, MatcherName, RecognizerName, note, open_site, say, table


def calibrate(
    as_json: AsJson = False,
    matcher: MatcherName = None,
    recognizer: RecognizerName = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Report the error rates to expect here, and calibrate a matcher or recognizer that came without."""
    from wid_stream.engine.calibration import trained_weights
    from wid_stream.lab import forecast

    site = open_site(data, config, matcher=matcher, recognizer=recognizer)
    everyone = forecast.split_writers(site)
    if len(everyone) < forecast.FEWEST_WRITERS:
        (note if as_json else say)(
            f"Too little data: {len(everyone)} writers have enrolled {2 * site.policy.sufficiency} characters "
            f"of running text, and at least {forecast.FEWEST_WRITERS} are needed."
        )
        return
    weights = trained_weights(site.installed_toolkit(), site.settings.models)
    rows = [
        (
            each.characters,
            outcome,
            *rate,
            *(round(100 * share, 1) for share in (rate.hits / rate.trials, *rate.interval)),
        )
        for each in forecast.forecast(site, everyone, weights)
        for outcome, rate in (
            ("named", each.named),
            ("misnamed", each.misnamed),
            ("stranger named", each.strangers_named),
        )
    ]
    table(("characters", "outcome", "count", "of", "percent", "low", "high"), rows, as_json)
    note("Low and high bound a 95% interval. If each writer enrolled in one sitting, expect fewer named on other days.")
    if site.toolkit().adaptation:
        note("These are the installed models' rates: the adapted ones have learned from these very writers.")
    if weights is None:
        site.galleries_of(site.installed_toolkit()).save_calibration(
            forecast.fitted_weights(site.installed_toolkit(), everyone), site.store.actor
        )
        note(f"{site.installed_toolkit().name} is now calibrated on this site's writers.")
