// Compares the two releases that the page's address names. `for_upgrades` in pages.py describes the data.
"use strict";
const { histories, least } = JSON.parse(document.getElementById("data").textContent);
const form = document.querySelector("form");
const fields = form.elements;

function element(tag, content, properties = {}) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...[content].flat());
    return made;
}

const figure = (ratio) => (ratio >= 99.5 ? ratio.toFixed(0) : ratio >= 9.95 ? ratio.toFixed(1) : ratio.toFixed(2));
const words = { seconds: ["slower", "faster"], bytes: ["more memory", "less memory"] };

// How a benchmark's cost changes, or null if a value is lacking. `margin` is how far the interval reaches, in logs.
function between(series, from, to) {
    if (series.values[from] === null || series.values[to] === null) return null;
    const ratio = (series.values[to] / series.values[from]) ** (series.isRate ? -1 : 1);
    const [factor, slower] = [Math.max(ratio, 1 / ratio), ratio >= 1];
    const margin = from === to ? 0 : series.margins[Math.max(from, to)][Math.min(from, to)];
    const isClear = margin !== null && factor >= least && Math.log(factor) > margin;
    const size = figure(factor) === figure(1) ? "none" : `${figure(factor)}× ${(words[series.unit] ?? ["higher", "lower"])[slower ? 0 : 1]}`;
    return { ratio, factor, slower, margin, size, kind: !isClear ? "" : slower ? "slower" : "faster" };
}

// The confirmed changes on the way that point as the whole move does, and that nothing has repaired by its newer end.
function causes(series, change, from, to) {
    const [first, last] = from < to ? [from, to] : [to, from];
    const within = series.steps.filter((step) => first <= step.before && step.after <= last);
    const lasting = within.filter((step) => step.repaired === null || step.repaired > last);
    return change.kind ? lasting.filter((step) => (step.slower === from < to) === change.slower) : [];
}

function row(history, series, change, from, to) {
    const note = (content) => element("div", content, { className: "note" });
    const reasons = causes(series, change, from, to).map((step) => {
        const cause = step.cause ?? "the cause has not been searched for";
        return note(element("a", `${history.releases[step.after]}: ${cause}`, { href: step.link, className: "cause" }));
    });
    const [low, high] = [-1, 1].map((sign) => figure(change.factor * Math.exp(sign * change.margin)));
    const cells = [
        element("th", [element("a", series.title, { href: series.link }), note(`${series.texts[from]} → ${series.texts[to]}`), ...reasons]),
        element("td", [element("strong", change.size), note(change.margin === null ? "rough" : `${low}–${high}×`)]),
    ];
    return element("tr", cells, { className: change.kind });
}

function answer(changes) {
    if (!changes.length) return "No benchmark has a value for both.";
    const [slower, faster] = ["slower", "faster"].map((kind) => changes.filter((change) => change.kind === kind));
    const most = (some) => `by up to ${figure(Math.max(...some.map((change) => change.factor)))}×`;
    const unsure = changes.filter((change) => !change.kind && (change.margin === null || change.factor >= least));
    const parts = [
        slower.length ? `${slower.length} worse, ${most(slower)}` : "none clearly worse",
        faster.length ? `${faster.length} better, ${most(faster)}` : "none clearly better",
    ];
    const doubt = unsure.length ? ` For ${unsure.length}, the values are too rough to tell.` : "";
    return `Of ${changes.length} benchmark${changes.length === 1 ? "" : "s"}, this move makes ${parts.join(", and ")}.${doubt}`;
}

function showChanges(history, from, to) {
    const all = history.series.map((series) => [series, between(series, from, to)]);
    const place = ([, change]) => (change.margin === null ? 3 : ["slower", "faster", ""].indexOf(change.kind));
    const measured = all.filter(([, change]) => change).sort((a, b) => place(a) - place(b) || b[1].factor - a[1].factor);
    document.getElementById("answer").textContent = answer(measured.map(([, change]) => change));
    document.getElementById("versions").textContent = [...new Set([from, to])].map((each) => history.descriptions[each]).join(" ");
    document.getElementById("ratios").replaceChildren(...measured.map((each) => row(history, ...each, from, to)));
    const [rest, lacking] = [document.getElementById("unmeasured"), all.filter(([, change]) => !change)];
    rest.hidden = !lacking.length;
    rest.querySelector("summary").textContent = `Not measured at both (${lacking.length})`;
    rest.querySelector("ul").replaceChildren(...lacking.map(([series]) => element("li", element("a", series.title, { href: series.link }))));
}

// `asked` maps the fields' names to values. It returns the choice that was made of them.
function show(asked) {
    const unknown = [];
    function choose(name, values, fallback) {
        const value = asked.get(name)?.replaceAll(" ", "+"); // asv's links leave the plus of a version unescaped.
        if (value && !values.includes(value)) unknown.push(value);
        fields[name].replaceChildren(...values.map((each) => new Option(each)));
        return (fields[name].selectedIndex = values.includes(value) ? values.indexOf(value) : fallback);
    }
    const history = histories[choose("package", histories.map((each) => each.name), 0)];
    const to = choose("to", history.releases, history.releases.length - 1);
    const from = choose("from", history.releases, Math.max(to - 1, 0));
    Object.assign(document.getElementById("unknown"), {
        hidden: !unknown.length,
        textContent: `Nothing is recorded for ${unknown.join(" or ")}, so this shows the choice above.`,
    });
    showChanges(history, from, to);
    return new URLSearchParams(new FormData(form));
}

form.addEventListener("change", (event) => {
    const asked = event.target.name === "package" ? { package: event.target.value } : new FormData(form);
    window.history.pushState(null, "", `?${show(new URLSearchParams(asked))}`);
});
window.addEventListener("popstate", () => show(new URLSearchParams(location.search)));
show(new URLSearchParams(location.search));
