/** A Python that answers one question at a time, in a sandbox that can be thrown away. */

import type { Answer, Question, Reply } from "./messages.ts";
import type { Unpacked } from "./parts.ts";

declare const SANDBOX: string;

/** Milliseconds that an unwanted answer is waited for. After that, a new start is the quicker way. */
const PATIENCE = 2500;

interface Job {
  question: Question;
  /** Jobs of one topic replace each other. */
  topic: string;
  settle: (answer: Answer | null) => void;
}

export class Engine {
  /** What the engine is busy with, or "" if it is idle. */
  activity = "";
  private frame: HTMLIFrameElement | null = null;
  private port: MessagePort | null = null;
  private isReady = false;
  private waiting: Job[] = [];
  private running: Job | null = null;
  private impatience = 0;
  /** The user's Python, or a pickle that it made, may have changed symdice itself. */
  private hasRunCode = false;

  constructor(
    private readonly parts: () => Promise<Unpacked>,
    private readonly changed: () => void,
  ) {}

  /** The answer, or null if the question was stopped, or replaced before its turn came. */
  ask(topic: string, question: Question): Promise<Answer | null> {
    this.drop(topic);
    return new Promise((settle) => {
      this.waiting.push({ question, topic, settle });
      this.advance();
    });
  }

  /** Gives up the questions of a topic. One that is under way may still finish, if it is quick. */
  drop(topic: string): void {
    for (const job of this.waiting) if (job.topic === topic) job.settle(null);
    this.waiting = this.waiting.filter((job) => job.topic !== topic);
    if (this.running?.topic === topic) {
      this.impatience ||= window.setTimeout(() => this.finish(null, true), PATIENCE);
    }
  }

  stop(): void {
    for (const job of this.waiting.splice(0)) job.settle(null);
    this.finish(null, this.running !== null);
  }

  /** From now on, nothing that the user's Python did so far can affect an answer. */
  forgetCode(): void {
    if (!this.hasRunCode) return;
    for (const job of this.waiting.splice(0)) job.settle(null);
    this.finish(null, true);
  }

  /** Starts Python ahead of the first question. */
  start(): void {
    if (this.frame) return;
    const frame = document.createElement("iframe");
    const { port1, port2 } = new MessageChannel();
    const parts = this.parts();
    frame.sandbox.add("allow-scripts");
    frame.hidden = true;
    frame.src = SANDBOX;
    const loaded = new Promise((resolve) => frame.addEventListener("load", resolve));
    Promise.all([parts, loaded]).then(
      ([unpacked]) => frame.contentWindow?.postMessage(unpacked, "*", [port2]),
      (error) => this.frame === frame && this.hear({ failure: String(error) }),
    );
    port1.onmessage = ({ data }) => this.hear(data);
    [this.frame, this.port] = [frame, port1];
    document.body.append(frame);
  }

  private advance(): void {
    const [job] = this.waiting;
    if (job) this.start();
    if (job && this.isReady && !this.running) {
      this.hasRunCode ||= ["python", "pickled"].includes(job.question.source.kind);
      this.running = this.waiting.shift() ?? null;
      this.port?.postMessage(JSON.stringify(job.question));
      this.activity = "working";
    } else if (!this.running) {
      this.activity = job ? "starting Python" : "";
    }
    this.changed();
  }

  /** A reply is not trusted: the page shows it only as text, and as mathematics. */
  private hear(reply: Reply): void {
    if ("ready" in reply) {
      this.isReady = true;
      this.advance();
    } else if ("progress" in reply) {
      if (this.running) this.activity = String(reply.progress);
      this.changed();
    } else if ("answer" in reply) {
      this.finish(JSON.parse(reply.answer), false);
    } else {
      const cause = String(reply.failure).trim().split("\n").at(-1);
      const answer = { mistake: { message: `Python stopped, and will start again (${cause})` } };
      if (!this.running) for (const job of this.waiting.splice(0)) job.settle(answer);
      this.finish(answer, true);
    }
  }

  private finish(answer: Answer | null, discardsPython: boolean): void {
    clearTimeout(this.impatience);
    if (discardsPython) {
      this.port?.close();
      this.frame?.remove();
      [this.frame, this.port, this.isReady, this.hasRunCode] = [null, null, false, false];
    }
    this.running?.settle(answer);
    [this.running, this.impatience] = [null, 0];
    this.advance();
  }
}
