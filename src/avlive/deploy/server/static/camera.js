// The camera and microphone: preview, level meter and recording.
"use strict";

// The browser's voice processing would alter the voice, and would cancel a replay from the computer's own loudspeaker.
const MEDIA_CONSTRAINTS = {
  audio: { echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: 1 },
  video: { width: { ideal: 1280 }, height: { ideal: 720 }, frameRate: { ideal: 30 }, facingMode: "user" },
};
const MIME_TYPES = ["video/webm;codecs=vp8,opus", "video/mp4"];
// One key frame a take: each further one changes the image quality at once, as a cut does.
const ENCODER_OPTIONS = { videoBitsPerSecond: 4_000_000, audioBitsPerSecond: 128_000, videoKeyFrameIntervalDuration: 60_000 };
const SILENCE_DBFS = -60;
const DEVICE_ERRORS = {
  NotAllowedError: "Access to the camera or microphone was refused. Allow both in the browser's site settings, and try again.",
  NotFoundError: "No camera or no microphone was found. Connect both, and try again.",
  NotReadableError: "The camera or microphone could not be started. Close other programs that use it, and try again.",
};

function measurePeakDbfs(samples) {
  return 20 * Math.log10(samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 1e-6));
}

class Camera {
  stream = null;

  constructor(preview, meter, onDisconnect) {
    Object.assign(this, { preview, meter, onDisconnect });
  }

  async open() {
    if (this.stream) return;
    if (!navigator.mediaDevices || !window.MediaRecorder) throw new Error("This browser cannot record video.");
    this.stream = this.preview.srcObject = await navigator.mediaDevices.getUserMedia(MEDIA_CONSTRAINTS).catch((error) => {
      throw new Error(DEVICE_ERRORS[error.name] ?? `The camera or microphone failed: ${error.message}`);
    });
    for (const track of this.stream.getTracks()) track.onended = () => this.#disconnect();
    this.audioContext = new AudioContext();
    const analyser = new AnalyserNode(this.audioContext, { fftSize: 32768 });
    const samples = new Float32Array(analyser.fftSize);
    this.audioContext.createMediaStreamSource(this.stream).connect(analyser);
    this.meterInterval = setInterval(() => {
      analyser.getFloatTimeDomainData(samples);
      this.meter.value = measurePeakDbfs(samples.subarray(-4096));
      this.peakDbfs = Math.max(this.peakDbfs, measurePeakDbfs(samples));
    }, 100);
  }

  /** Resolves to the take, as a Blob, once `stopRecording` is called. */
  async record() {
    if (!this.stream) throw new Error("The camera or microphone was disconnected.");
    const mimeType = MIME_TYPES.find((type) => MediaRecorder.isTypeSupported(type));
    const recorder = (this.recorder = new MediaRecorder(this.stream, { mimeType, ...ENCODER_OPTIONS }));
    const chunks = [];
    this.peakDbfs = -Infinity;
    await new Promise((resolve, reject) => {
      recorder.ondataavailable = (event) => chunks.push(event.data);
      recorder.onerror = (event) => reject(new Error(`The recording failed: ${event.error?.message}`));
      recorder.onstop = resolve;
      recorder.start();
    });
    if (!this.stream) throw new Error("The camera or microphone was disconnected, so the take was discarded.");
    if (this.audioContext.state === "running" && this.peakDbfs < SILENCE_DBFS) {
      throw new Error("The microphone is silent, so the take was discarded. Unmute it or choose another, and watch the meter.");
    }
    return new Blob(chunks, { type: recorder.mimeType });
  }

  stopRecording() {
    if (this.recorder?.state === "recording") this.recorder.stop();
  }

  #disconnect() {
    if (!this.stream) return;
    this.stopRecording();
    for (const track of this.stream.getTracks()) track.stop();
    clearInterval(this.meterInterval);
    this.audioContext.close();
    this.stream = this.preview.srcObject = null;
    this.meter.value = this.meter.min;
    this.onDisconnect();
  }
}
