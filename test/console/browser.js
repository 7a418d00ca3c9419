const { chromium } = require('playwright-core');
const { findProgram } = require('../support/tools');

const chromiumPath = process.env.PENSTOCK_CHROMIUM ?? findProgram('chromium');

/** Starts the installed Chromium, with everything off that would reach other hosts. */
function launchBrowser() {
  const args = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'];
  return chromium.launch({
    executablePath: chromiumPath,
    args: [...args, '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}

module.exports = { chromiumPath, launchBrowser };
