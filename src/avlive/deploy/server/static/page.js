// The page's state and actions. All text from the user or the server is inserted as text nodes.
"use strict";

const COUNTDOWN_SECONDS = 3;
const MAX_TAKE_SECONDS = 20;
const MAX_CLIPS = 10;
const UNSAVED_KEY = "avlive-unsaved-take";

const getElement = (id) => document.getElementById(id);
const form = getElement("details");
const fields = form.elements;
const camera = new Camera(getElement("preview"), getElement("level"), () => {
  showMessage("The camera or microphone was disconnected.", "error");
  updateState({});
});
const state = {
  mode: document.querySelector("nav button").value, // corpus, enrol or verify
  phase: "idle", // then starting, recording, review and sending
  prompt: "",
  challenge: "",
  take: null, // the recording under review: its blob, and the words that it says
  clips: [], // the takes that are kept for an enrolment
  names: [],
  verdict: null,
};

async function requestJson(path, values, blobs = []) {
  const body = values && new FormData();
  for (const [key, value] of Object.entries(values ?? {})) body.append(key, value);
  for (const blob of blobs) body.append("clip", blob);
  const response = await fetch(path + location.search, { method: body ? "POST" : "GET", body }).catch(() => {
    throw new Error("The server does not answer. Saved takes are intact; check that `avlive serve` is running.");
  });
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

function showMessage(text, className) {
  Object.assign(getElement("message"), { textContent: text, className });
}

function fillTable(id, rows) {
  getElement(id).replaceChildren();
  for (const cells of rows) {
    const row = getElement(id).insertRow();
    for (const cell of cells) row.insertCell().append(cell);
  }
}

function createElement(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

const isAttack = () => state.mode === "corpus" && fields.attack.value.trim() !== "";
const isEnrolled = () => state.names.includes(fields.name.value.normalize().trim().replace(/\s+/g, " "));
const hasUnsavedTake = () => Boolean(state.take || state.clips.length || state.phase === "recording");

function updateState(changes) {
  const { mode, phase, take, clips } = Object.assign(state, changes);
  for (const element of document.querySelectorAll("[data-mode]")) {
    element.hidden = !element.dataset.mode.includes(mode);
    element.disabled = element.hidden || !["idle", "review"].includes(phase);
  }
  for (const element of document.querySelectorAll("[data-phase]")) element.hidden = element.dataset.phase !== phase;
  for (const button of document.querySelectorAll("nav button")) {
    button.ariaCurrent = button.value === mode;
    button.disabled = phase !== "idle" && button.value !== mode;
  }
  const words = mode === "verify" ? state.challenge : isAttack() ? "" : (take?.words ?? state.prompt);
  const instruction = mode === "verify" ? "The words will appear here." : isAttack() ? "Play the replay to the camera." : "";
  Object.assign(getElement("prompt"), { textContent: words || instruction, className: words ? "" : "instruction" });
  getElement("transcript").hidden = !isAttack();
  getElement("start-camera").hidden = Boolean(camera.stream) || phase !== "idle";
  getElement("review").hidden = !take;
  getElement("preview").hidden = Boolean(take);
  getElement("record").textContent = mode === "verify" ? "Start a challenge" : "Record";
  getElement("record").disabled = mode === "enrol" && clips.length >= MAX_CLIPS;
  getElement("keep").textContent = mode === "enrol" ? "Keep" : isAttack() ? "Save as an attack" : "Save as live";
  getElement("enrol").textContent = isEnrolled() ? "Add to the enrolment" : "Enrol";
  getElement("overwrite").hidden = !isEnrolled();
  getElement("enrol").disabled = getElement("overwrite").disabled = !clips.length || phase !== "idle";
  fillTable("clips", clips.map((clip, index) => {
    const onclick = () => updateState({ clips: clips.toSpliced(index, 1) });
    return [`Clip ${index + 1}`, clip.words, createElement("button", { textContent: "Remove", disabled: phase !== "idle", onclick })];
  }));
  renderVerdict(state.verdict);
}

function renderVerdict(verdict) {
  Object.assign(getElement("outcome"), { textContent: verdict?.outcome ?? "No verdict yet", className: verdict?.outcome ?? "" });
  getElement("verdict").hidden = !verdict;
  if (!verdict) return;
  const describeFinding = (value, ifTrue, ifFalse) => {
    const [textContent, className] = value === null ? ["undecided", "undecided"] : value ? [ifTrue, "accept"] : [ifFalse, "reject"];
    return createElement("span", { textContent, className });
  };
  const parts = [
    ["Identity", describeFinding(verdict.same_person, "same person", "no match"), verdict.identity_llr],
    ["\u2003Voice", "", verdict.voice_llr],
    ["\u2003Face", "", verdict.face_llr],
    ["Liveness", describeFinding(verdict.live, "live", "not live"), verdict.liveness_llr],
    ["Challenge", describeFinding(verdict.said_prompt, "words said", "words not said"), verdict.challenge_llr],
    ["\u2003One take", "", verdict.joins_llr],
    ["Overall", "", verdict.score],
  ].filter(([, , llr]) => llr !== null);
  const format = new Intl.NumberFormat("en", { signDisplay: "exceptZero", minimumFractionDigits: 1, maximumFractionDigits: 1 });
  fillTable("parts", parts.map(([part, finding, llr]) => [part, finding, format.format(llr)]));
  const offset = verdict.offset_ms === null ? "" : `Audio offset ${Math.round(verdict.offset_ms)} ms. `;
  getElement("reason").textContent = `${verdict.reason}.`;
  getElement("provenance").textContent = `${offset}Model ${verdict.model_id}.`;
}

async function refreshState() {
  const { takes, names, prompt } = await requestJson("state");
  const speakers = [...new Set(takes.map(([speaker]) => speaker))];
  getElement("speakers").replaceChildren(...speakers.map((speaker) => new Option(speaker)));
  getElement("names").replaceChildren(...names.map((name) => new Option(name)));
  fillTable("takes", takes.map(([speaker, session, attack, count]) => [speaker, session, attack || "–", count]));
  updateState({ names, prompt });
}

async function recordTake() {
  await camera.open();
  discardTake();
  if (state.mode === "verify") {
    updateState({ verdict: null, challenge: (await requestJson("challenge", { name: fields.name.value })).prompt });
  }
  getElement("stage").scrollIntoView({ block: "nearest" });
  for (let seconds = COUNTDOWN_SECONDS; seconds > 0; seconds--) {
    getElement("countdown").value = seconds;
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
  getElement("countdown").value = "";
  const deadline = performance.now() + 1000 * MAX_TAKE_SECONDS;
  const interval = setInterval(() => {
    const secondsLeft = Math.ceil((deadline - performance.now()) / 1000);
    getElement("time-left").textContent = `● Recording, ${secondsLeft} s left`;
    if (secondsLeft <= 0) camera.stopRecording();
  }, 100);
  updateState({ phase: "recording" });
  getElement("stop").focus({ preventScroll: true });
  const blob = await camera.record().finally(() => {
    clearInterval(interval);
    getElement("time-left").textContent = "";
  });
  if (state.mode === "verify") {
    updateState({ phase: "sending" });
    updateState({ verdict: await requestJson("verify", { name: fields.name.value }, [blob]) });
    getElement("results").scrollIntoView({ block: "nearest" });
  } else {
    getElement("review").src = URL.createObjectURL(blob);
    updateState({ take: { blob, words: isAttack() ? "" : state.prompt } });
  }
}

function discardTake() {
  getElement("review").pause();
  URL.revokeObjectURL(getElement("review").src);
  updateState({ take: null });
}

async function keepTake() {
  if (state.mode === "enrol") {
    state.clips.push(state.take);
  } else {
    const values = Object.fromEntries(["speaker", "session", "sex", "attack"].map((key) => [key, fields[key].value]));
    await requestJson("takes", { ...values, words: isAttack() ? fields.words.value : state.take.words }, [state.take.blob]);
    showMessage("The take is saved.", "success");
    fields.words.value = "";
  }
  discardTake();
  await refreshState();
}

async function enrolClips(action) {
  const name = fields.name.value;
  if (action === "overwrite" && !confirm(`Delete the enrolment of ${name}, and enrol from these clips alone?`)) return;
  const { warnings } = await requestJson("enrol", { name, action }, state.clips.map((clip) => clip.blob));
  const summary = action === "add" ? `The enrolment of ${name} is extended.` : `Enrolled ${name}.`;
  showMessage([summary, ...warnings].join("\n"), warnings.length ? "warning" : "success");
  updateState({ clips: [] });
  await refreshState();
}

/** Runs `action` in `phase`. If it fails, its error is shown, and the take and clips stay for another attempt. */
async function runAction(phase, action) {
  showMessage("", "");
  updateState({ phase });
  await action().catch((error) => showMessage(error.message.replace(/^[a-z]/, (first) => first.toUpperCase()), "error"));
  updateState({ phase: state.take ? "review" : "idle", challenge: "" });
  getElement("message").scrollIntoView({ block: "nearest" });
  if (phase !== "idle") getElement(state.take ? "keep" : "record").focus({ preventScroll: true }); // Enter goes on
}

function bindFormAction(id, phase, action) {
  getElement(id).onclick = () => form.reportValidity() && runAction(phase, action);
}

bindFormAction("record", "starting", recordTake);
bindFormAction("retake", "starting", recordTake);
bindFormAction("keep", "sending", keepTake);
bindFormAction("enrol", "sending", () => enrolClips(isEnrolled() ? "add" : "create"));
bindFormAction("overwrite", "sending", () => enrolClips("overwrite"));
getElement("start-camera").onclick = () => runAction("starting", () => camera.open());
getElement("discard").onclick = () => runAction("idle", async () => discardTake());
getElement("stop").onclick = () => camera.stopRecording();
form.onsubmit = (event) => event.preventDefault();
form.oninput = (event) => {
  if (event.target === fields.speaker) fields.sex.value = ""; // or the next speaker would inherit it
  updateState({ verdict: null });
};
for (const button of document.querySelectorAll("nav button")) {
  button.onclick = () => state.phase === "idle" && runAction("idle", async () => updateState({ mode: button.value }));
}
addEventListener("beforeunload", (event) => hasUnsavedTake() && event.preventDefault());
addEventListener("pagehide", () => hasUnsavedTake() && localStorage.setItem(UNSAVED_KEY, "true"));

runAction("idle", async () => {
  await refreshState();
  if (localStorage.getItem(UNSAVED_KEY)) {
    showMessage("The tab was closed with an unsaved take, which must be recorded again. All that was saved is intact.", "warning");
    localStorage.removeItem(UNSAVED_KEY);
  }
});
