/** The durable client and the storage SDKs obey HTTP_PROXY, and a proxy cannot reach this machine's loopback. */
export function exemptLoopbackFromProxies(): void {
  const exempt = (process.env.no_proxy ?? process.env.NO_PROXY ?? '').split(',').filter((host) => host !== '');
  if (exempt.includes('*') || exempt.includes('127.0.0.1')) return;
  process.env.no_proxy = process.env.NO_PROXY = [...exempt, '127.0.0.1'].join(',');
}
