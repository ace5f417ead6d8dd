// People write differently with a stylus, a finger and a mouse. This pad remembers which have enrolled on it.

const KEY = "wid-stream enrolled with";
const CALLED = { pen: "a stylus", touch: "a finger", mouse: "a mouse" };

const remembered = () => JSON.parse(localStorage.getItem(KEY)) ?? [];
const called = (types) => types.map((type) => CALLED[type] ?? "another device").join(" and ");

export function rememberEnrollment(types) {
  localStorage.setItem(KEY, JSON.stringify([...new Set([...remembered(), ...types])]));
}

/** `types` are the pointer types used in this session. Ink enrolled elsewhere is taken to come from a stylus. */
export function pointerWarning(types, enrolling) {
  if (enrolling) {
    if (types.length > 1) return `This mixes ${called(types)}. Enroll with the one that will be used later.`;
    return (
      types.some((type) => type !== "pen") &&
      `A profile made with ${called(types)} is good only for that. Use a stylus if you can.`
    );
  }
  const enrolled = remembered().length ? remembered() : ["pen"];
  const others = types.filter((type) => !enrolled.includes(type) || (type !== "pen" && enrolled.includes("pen")));
  const usual = called(enrolled.filter((type) => !others.includes(type)));
  return (
    others.length > 0 &&
    `You are writing with ${called(others)}. If you enrolled with ${usual}, you may not be recognized.`
  );
}
