/** How far one destination has come through the journal's alerts, whose IDs have no gaps. Pure. */
export class DestinationProgress {
  /** The alerts after `doneId` that are done: they were sent out of turn, or are not meant for this destination. */
  readonly #passed = new Set<number>();
  /** The waiting alerts that go first, oldest first. */
  readonly #urgent = new Set<number>();

  /** Every alert up to `doneId` is done. The totals count from when the destination was added. */
  constructor(
    public doneId: number,
    public name: string | null = null,
    public sent = 0,
    public dropped = 0,
  ) {}

  awaits(id: number): boolean {
    return id > this.doneId && !this.#passed.has(id);
  }

  /** How many of the alerts up to `throughId` are not done. */
  openThrough(throughId: number): number {
    const passedCount = [...this.#passed].filter((id) => id <= throughId).length;
    return Math.max(0, throughId - this.doneId) - passedCount;
  }

  /** The ID of the next alert to send, among those after `lostId`. No alert may have that ID yet. */
  nextAfter(lostId: number): number {
    for (const id of this.#urgent) if (id > lostId) return id;
    let id = Math.max(lostId, this.doneId) + 1;
    while (this.#passed.has(id)) id++;
    return id;
  }

  hurry(id: number): void {
    this.#urgent.add(id);
  }

  isHurried(id: number): boolean {
    return this.#urgent.has(id);
  }

  /** Marks one alert as done. */
  pass(id: number): void {
    this.#urgent.delete(id);
    if (id > this.doneId) this.#passed.add(id);
    while (this.#passed.delete(this.doneId + 1)) this.doneId++;
  }

  /** Marks every alert up to `id` as done. */
  moveTo(id: number): void {
    this.#forget((other) => other <= id);
    this.doneId = id;
    this.pass(id);
  }

  /** The alerts after `lastId` are gone, and new ones will get their IDs. */
  forgetAfter(lastId: number): void {
    this.#forget((id) => id > lastId);
    this.doneId = Math.min(this.doneId, lastId);
  }

  #forget(isGone: (id: number) => boolean): void {
    for (const ids of [this.#passed, this.#urgent]) for (const id of ids) if (isGone(id)) ids.delete(id);
  }
}
