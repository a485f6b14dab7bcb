/** How the pages are grouped in the bar, what they are called, and which of them a viewer may open. Pure. */

export interface GroupedPage {
  /** The page's name in the URL. */
  page: string;
  title: string;
  /** The page's entry in the bar, if that differs from the title. Null leaves the page out of the bar. */
  label?: string | null;
}

export interface Group {
  name: string;
  isOpenToViewers: boolean;
  /** The group's entry in the bar leads to the first of these pages. */
  pages: GroupedPage[];
}

export const GROUPS: Group[] = [
  { name: "Today", isOpenToViewers: false, pages: [{ page: "today", title: "Today" }] },
  {
    name: "Map",
    isOpenToViewers: true,
    pages: [{ page: "map", title: "Map", label: "Live" }, { page: "replay", title: "Replay" }],
  },
  {
    name: "History",
    isOpenToViewers: true,
    pages: [
      { page: "history", title: "History", label: "Search" },
      { page: "statistics", title: "Statistics" },
      { page: "airfields", title: "Airfields" },
      { page: "report", title: "Overflight report", label: null },
      { page: "airframes", title: "Airframe", label: null },
    ],
  },
  {
    name: "Alerts",
    isOpenToViewers: false,
    pages: [
      { page: "alerts", title: "Alerts", label: "Latest" },
      { page: "rules", title: "Rules" },
      { page: "areas", title: "Areas" },
    ],
  },
  {
    name: "Station",
    isOpenToViewers: false,
    pages: [
      { page: "overview", title: "Overview" },
      { page: "reception", title: "Reception" },
      { page: "fleet", title: "Fleet" },
      { page: "settings", title: "Settings" },
      { page: "setup", title: "Set-up", label: null },
    ],
  },
];

export function groupOf(page: string): Group | undefined {
  return GROUPS.find(({ pages }) => pages.some((one) => one.page === page));
}

export function titleOf(page: string): string {
  return groupOf(page)?.pages.find((one) => one.page === page)?.title ?? "Not found";
}
