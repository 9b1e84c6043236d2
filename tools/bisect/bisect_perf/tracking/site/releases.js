// A release's hash means nothing to a reader, so asv's pages show its version.
$(function () {
    "use strict";
    const hashOf = $.asv.get_commit_hash;
    const revisionOf = $.asv.get_revision;
    const tags = () => $.asv.main_json.tags;

    $.asv.get_commit_hash = (revision) =>
        Object.keys(tags()).find((tag) => String(tags()[tag]) === String(revision)) ?? hashOf(revision);
    $.asv.get_revision = (name) => (Object.hasOwn(tags(), name) ? String(tags()[name]) : revisionOf(name));

    // No page lies behind a release's link.
    $(document).on("click", "a[href^='#']", (event) => {
        if (Object.hasOwn(tags(), $(event.currentTarget).attr("href").slice(1))) event.preventDefault();
    });

    // The list holds repaired steps too, so it gives the value right after each.
    new MutationObserver(() => $("#regressions-body th:contains('Best after')").text("After")).observe(
        document.getElementById("regressions-body"),
        { childList: true },
    );
});
