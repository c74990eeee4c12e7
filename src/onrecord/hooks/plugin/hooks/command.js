// `onrecord hooks install` writes the absolute command here.
export const command = ["onrecord", "hook", "claude"];
