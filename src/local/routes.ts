export interface Route<T> {
  /** In ASP.NET's form: `api/runs/{id}`, `{name?}`, `{*path}`. */
  template: string;
  methods: readonly string[];
  target: T;
}

export type Router<T> = (method: string, path: string) => { target: T; params: Record<string, string> } | undefined;

const PARAMETER = /^\{(\*{0,2})(\w+)(\??)\}$/;

const segmentsOf = (path: string) => path.split('/').filter((segment) => segment !== '');

/** Literals come before parameters, and parameters before a catch-all, segment by segment. */
function specificity({ template }: Route<unknown>): string {
  const rank = (segment: string) => (segment.startsWith('{*') ? 2 : segment.startsWith('{') ? 1 : 0);
  return segmentsOf(template).map(rank).join('');
}

/** Finds the most specific route that takes a request. */
export function createRouter<T>(routes: Route<T>[]): Router<T> {
  const ordered = routes.toSorted((a, b) => specificity(a).localeCompare(specificity(b)));
  return (method, path) => {
    const segments = segmentsOf(path).map(decode);
    for (const { template, methods, target } of ordered) {
      const params = methods.includes(method) && match(segmentsOf(template), segments);
      if (params) return { target, params };
    }
    return undefined;
  };
}

function match(template: string[], segments: string[]): Record<string, string> | undefined {
  const params: Record<string, string> = {};
  for (const [at, part] of template.entries()) {
    const [, catchAll, name, optional] = PARAMETER.exec(part) ?? [];
    const value = catchAll ? segments.slice(at).join('/') : segments[at];
    if (name && value) params[name] = value;
    else if (!catchAll && !optional && part.toLowerCase() !== value?.toLowerCase()) return undefined;
    if (catchAll) return params;
  }
  return segments.length <= template.length ? params : undefined;
}

/** As ASP.NET does, leaves an encoded slash and a malformed escape as they are. */
function decode(segment: string): string {
  try {
    return decodeURIComponent(segment.replace(/%(2f)/gi, '%25$1'));
  } catch {
    return segment;
  }
}
