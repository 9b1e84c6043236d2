// Compares the two releases that the page's address names. `_upgrade_data` in pages.py describes the data.
"use strict";
const histories = JSON.parse(document.getElementById("data").textContent);
const form = document.querySelector("form");
const fields = form.elements;

function element(tag, content, properties = {}) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...[content].flat());
    return made;
}

const figure = (ratio) => (ratio >= 99.5 ? ratio.toFixed(0) : ratio >= 9.95 ? ratio.toFixed(1) : ratio >= 0.1 ? ratio.toFixed(2) : ratio.toPrecision(2));

function intervalText({ low, high }) {
    if (high === Infinity) return low ? `${figure(low)}× or more` : "unknown";
    return low ? `${figure(low)}–${figure(high)}×` : `${figure(high)}× or less`;
}

// The same sum as `Series.between`, in either direction.
function between(levels, from, to) {
    if (!levels[from] || !levels[to]) return null;
    if (from > to) {
        const back = between(levels, to, from);
        return back && { ratio: 1 / back.ratio, low: 1 / back.high, high: 1 / back.low };
    }
    const [gaps, log, below, above, openBelow, openAbove] = levels[to].map((sum, part) => sum - levels[from][part]);
    if (gaps) return null;
    return {
        ratio: Math.exp(log),
        low: openBelow ? 0 : Math.exp(log - Math.sqrt(below)),
        high: openAbove ? Infinity : Math.exp(log + Math.sqrt(above)),
    };
}

function showFindings(history, from, to) {
    const [first, last] = from < to ? [from, to] : [to, from];
    const items = history.findings
        .filter((finding) => finding.before < last && first < finding.after)
        .map((finding) => {
            const gone = finding.repaired !== null && finding.repaired <= last;
            const slower = finding.slower === from < to;
            const size = element("strong", `${figure(finding.factor)}× ${slower ? "slower" : "faster"}`);
            const where = `${from < to ? "from" : "before"} ${history.releases[finding.after]}`;
            const note = gone ? `neither end has it: ${finding.status}` : finding.slower ? `${where}; ${finding.status}` : where;
            const content = [size, " ", element("a", finding.title, { href: finding.link }), " ", element("span", `(${note})`, { className: "note" })];
            return element("li", content, { className: gone ? "gone" : slower ? "slower" : "faster" });
        });
    items.sort((one, other) => (one.className === "gone") - (other.className === "gone"));
    document.getElementById("findings").replaceChildren(...(items.length ? items : [element("li", "None.")]));
}

function showRatios(history, from, to) {
    const all = history.series.map((series) => ({ ...series, change: between(series.levels, from, to) }));
    const measured = all.filter((series) => series.change).sort((a, b) => b.paired - a.paired || b.change.ratio - a.change.ratio);
    const name = (series) => element("a", element("code", series.title), { href: series.link });
    const rows = measured.map((series) => {
        const { ratio, low, high } = series.change;
        const cells = [
            element("th", name(series)),
            element("td", element("strong", `${figure(ratio)}×`)),
            element("td", series.paired ? intervalText(series.change) : "not paired"),
        ];
        return element("tr", cells, { className: low > 1 ? "slower" : high < 1 ? "faster" : "" });
    });
    document.getElementById("ratios").replaceChildren(...rows);
    const rest = document.getElementById("unmeasured");
    rest.hidden = measured.length === all.length;
    rest.querySelector("summary").textContent = `Not measured at both (${all.length - measured.length})`;
    rest.querySelector("ul").replaceChildren(...all.filter((series) => !series.change).map((series) => element("li", name(series))));
}

// `asked` maps the fields' names to values. It returns the choice that was made of them.
function show(asked) {
    const unknown = [];
    function choose(name, values, fallback) {
        const value = asked.get(name);
        if (value && !values.includes(value)) unknown.push(value);
        fields[name].replaceChildren(...values.map((each) => new Option(each)));
        return (fields[name].selectedIndex = values.includes(value) ? values.indexOf(value) : fallback);
    }
    const history = histories[choose("package", histories.map((each) => each.name), 0)];
    const from = choose("from", history.releases, 0);
    const to = choose("to", history.releases, history.releases.length - 1);
    Object.assign(document.getElementById("unknown"), {
        hidden: !unknown.length,
        textContent: `Nothing is recorded for ${unknown.join(" or ")}, so this shows the choice above.`,
    });
    showFindings(history, from, to);
    showRatios(history, from, to);
    return new URLSearchParams(new FormData(form));
}

form.addEventListener("change", (event) => {
    const asked = event.target.name === "package" ? { package: event.target.value } : new FormData(form);
    window.history.pushState(null, "", `?${show(new URLSearchParams(asked))}`);
});
window.addEventListener("popstate", () => show(new URLSearchParams(location.search)));
show(new URLSearchParams(location.search));
