// A release's hash means nothing to a reader, so asv's pages show its version.
$(function () {
    "use strict";
    const hashOf = $.asv.get_commit_hash;
    const revisionOf = $.asv.get_revision;
    const tags = () => $.asv.main_json.tags;

    $.asv.get_commit_hash = (revision) =>
        Object.keys(tags()).find((tag) => String(tags()[tag]) === String(revision)) ?? hashOf(revision);
    $.asv.get_revision = (name) => (Object.hasOwn(tags(), name) ? String(tags()[name]) : revisionOf(name));

    // Unless the config says where a release's page is, a click on one leads nowhere.
    const open = window.open;
    window.open = (address, ...more) => (address.startsWith("#") ? null : open(address, ...more));
    $(document).on("click", "a[href^='#']", (event) => {
        if (Object.hasOwn(tags(), $(event.currentTarget).attr("href").slice(1))) event.preventDefault();
    });

    // The benchmark list finds steps of its own in unpaired values, and so shows some that never happened.
    $("#nav-li-summarylist").remove();

    // A size that a machine lacks would have a line in the legend, and none in the graph.
    const plot = $.plot;
    const hasValues = (line) => line.data.some((point) => point[1] !== null);
    $.plot = Object.assign((place, lines, options) => plot(place, lines.filter(hasValues), options), plot);

    // Grouping the regressions would divide the latest value by the best, which is the size of no slowdown.
    new MutationObserver(() => {
        $("#regressions-body button:contains('Group regressions')").remove();
    }).observe(document.getElementById("regressions-body"), { childList: true });
});
