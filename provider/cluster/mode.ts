export interface ApplyMode {
  serverSide: boolean;
  forceConflicts: boolean;
  fieldManager: string | null;
}

export const CLIENT_SIDE_MANAGER = "kubectl-client-side-apply";
const SERVER_SIDE_MANAGER = "kubectl";

/** The field manager that kubectl records for a mode. */
export function managerOf({ serverSide, fieldManager }: ApplyMode): string {
  return fieldManager || (serverSide ? SERVER_SIDE_MANAGER : CLIENT_SIDE_MANAGER);
}
