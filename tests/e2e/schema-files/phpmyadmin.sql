-- phpMyAdmin SQL Dump
-- version 5.2.1
--
-- Host: localhost:3306
-- Server version: 10.11.6-MariaDB

SET SQL_MODE = "NO_AUTO_VALUE_ON_ZERO";
START TRANSACTION;
SET time_zone = "+00:00";

/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET NAMES utf8mb4 */;

--
-- Database: `test`
--

DELIMITER $$
--
-- Procedures
--
CREATE DEFINER=`root`@`localhost` PROCEDURE `renew` ()   BEGIN
  DROP TABLE IF EXISTS item;
  CREATE TABLE item (other INT);
END$$

DELIMITER ;

-- --------------------------------------------------------

CREATE TABLE `item` (
  `id` int(10) UNSIGNED NOT NULL,
  `größe` varchar(9) DEFAULT NULL,
  `state` enum('new','done') NOT NULL DEFAULT 'new'
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;

INSERT INTO `item` (`id`, `größe`, `state`) VALUES
(1, 'it\'s; ok', 'new');

--
-- Stand-in structure for view `items`
--
CREATE TABLE `items` (
`id` int(10) unsigned
);
DROP TABLE IF EXISTS `items`;

CREATE ALGORITHM=UNDEFINED DEFINER=`root`@`localhost` SQL SECURITY DEFINER VIEW `items`  AS SELECT `item`.`id` AS `id` FROM `item` ;

ALTER TABLE `item`
  ADD PRIMARY KEY (`id`),
  ADD KEY `by_state` (`state`);

ALTER TABLE `item`
  MODIFY `id` int(10) UNSIGNED NOT NULL AUTO_INCREMENT, AUTO_INCREMENT=2;
COMMIT;

/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
