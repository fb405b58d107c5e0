"use strict";

/** Copies of the cards that the server drew into the viewer's <template> elements. */
class Stencils {
  constructor(root) {
    const templates = [...root.querySelectorAll("template")];
    this.templates = new Map(templates.map((template) => [template.dataset.name, template]));
  }

  copy(name) {
    return document.importNode(this.templates.get(name).content.firstElementChild, true);
  }
}

/** The stencils that fill each slot of a ship. Power Sources take turns on Cockpit and Engine. */
function shipSlots(ship) {
  const space = (cards) => cards.map((card) => `space ${card}`);
  return {
    drone: space(ship.drone),
    crew: space(ship.crew),
    "power-front": space(ship.power.filter((_, index) => index % 2 === 0)),
    scanner: space(ship.scanner),
    robot: space(ship.robot),
    crystal: space(ship.crystal),
    damage: ship.damage.map((card) => `damage ${card}`),
    "power-back": space(ship.power.filter((_, index) => index % 2 === 1)),
    fuel: Array(ship.fuel).fill("flame"),
    loot: space(ship.loot),
  };
}

/** How many card edges the ship rises above its hull. */
function storeys(ship) {
  const stacks = [ship.scanner, ship.robot, ship.crystal, ship.damage];
  const power = ship.power.length ? Math.ceil(ship.power.length / 2) + 1 : 0;
  return Math.max(power, ...stacks.map((stack) => stack.length - 1));
}

/** Brings a ship up to date. Cards that stay keep their elements, so that they can be animated. */
function drawShip(panel, seat, beat, stencils) {
  for (const [name, wanted] of Object.entries(shipSlots(seat.ship))) {
    const slot = panel.querySelector(`[data-slot="${name}"]`);
    const spare = [...slot.children];
    const cards = wanted.map((stencil) => {
      const index = spare.findIndex((card) => card.dataset.stencil === stencil);
      const card = index < 0 ? stencils.copy(stencil) : spare.splice(index, 1)[0];
      card.dataset.stencil = stencil;
      return card;
    });
    const staked = beat === "bids" && seat.currency.toLowerCase() === name ? seat.bid : 0;
    cards.forEach((card, index) => card.classList.toggle("staked", index >= cards.length - staked));
    slot.replaceChildren(...cards);
  }
  panel.style.setProperty("--fuel", seat.ship.fuel);
  panel.querySelector('[data-tally="crew"]').textContent = `${seat.ship.crew.length} Crew`;
  panel.querySelector('[data-tally="fuel"]').textContent = `${seat.ship.fuel} Fuel`;
}
