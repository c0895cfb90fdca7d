// The address holds what a reader chose, as in #feature--scenario&verdict=failed&theme=dark, so that a link or a reload shows the same.

function readAddress() {
  const parameters = new URLSearchParams(`anchor=${location.hash.slice(1)}`);
  return Object.fromEntries(["anchor", "verdict", "tag", "words", "theme"].map((name) => [name, parameters.get(name) ?? ""]));
}

function addressWith(changes) {
  const { anchor, ...rest } = { ...readAddress(), ...changes };
  const parameters = new URLSearchParams(Object.entries(rest).filter(([, value]) => value)).toString();
  return `#${encodeURIComponent(anchor)}${parameters && `&${parameters}`}`;
}

function anchorOf(link) {
  return decodeURIComponent(link.hash.slice(1));
}
