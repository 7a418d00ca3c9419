const { disturb, FAULTS, isResendable } = require('./gates');

/** Some work whose storage calls pass one gate. A fate strikes at its nth call, or its nth write. */
class Attempt {
  /** Requests that were reported as failed, and have yet to take effect. */
  late = [];

  constructor(world, name, work) {
    Object.assign(this, { world, name, work });
  }

  /** Starts or resumes it. Resolves when it has ended or stalled. */
  advance(fate) {
    return new Promise((pause, fail) => {
      Object.assign(this, { fate, pause, fail });
      if (this.stall) this.stall.wake();
      else
        this.work(this).then(
          () => this.pause(),
          (error) => this.fail(error),
        );
      this.stall = undefined;
    });
  }

  gate = async (about, call) => {
    const { fate } = this;
    if (fate && !this.stall && (about.isWrite || !fate.onWrite) && fate.after-- === 0) {
      this.world.noteFault(fate.kind, `${this.name} at ${about.what}`);
      if (fate.kind in FAULTS) return disturb(fate.kind, about, call);
      if (fate.kind === 'landLate') return this.landLate(about, call);
      if (fate.kind === 'kill') this.isDead = true;
      else this.beginStall();
    }
    while (this.stall) await this.stall.over;
    return this.isDead ? FAULTS.fail() : call();
  };

  landLate(about, call) {
    if (isResendable(about)) this.late.push(new Attempt(this.world, `late ${this.name}`, call));
    return FAULTS.fail();
  }

  beginStall() {
    const stall = (this.stall = {});
    stall.over = new Promise((wake) => (stall.wake = wake));
    this.pause();
  }
}

module.exports = { Attempt };
