// How a tool call ended.

import { states } from "../../components/basics.js";

export const OUTCOMES = {
  OK: ["OK", "成功", "good"],
  BIZ_FAIL: ["Business failure", "业务失败", "plain"],
  SYS_FAIL: ["System failure", "系统故障", "bad"],
  DENIED: ["Denied", "已拒绝", "warn"],
  WAITING: ["Waiting", "等待中", "info"],
};
export const [outcomeName, outcomeTone, outcomeBadge] = states(OUTCOMES);
