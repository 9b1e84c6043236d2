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

    // The benchmark list finds steps of its own in unpaired values, and so shows some that never happened.
    $("#nav-li-summarylist").remove();

    // The regressions hold repaired steps too, so each gives the value right after it. Grouping them would divide the
    // latest value by the best, which is the size of no step.
    new MutationObserver(() => {
        $("#regressions-body th:contains('Best after')").text("After");
        $("#regressions-body button:contains('Group regressions')").remove();
    }).observe(document.getElementById("regressions-body"), { childList: true });
});
